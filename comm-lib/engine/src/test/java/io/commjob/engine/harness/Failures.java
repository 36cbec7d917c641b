package io.commjob.engine.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.commjob.client.CommJobException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions on calls that must fail. */
public final class Failures {
    private Failures() {}

    public static void assertFails(ThrowingCallable call, CommJobException.Reason reason, String... words) {
        assertThatExceptionOfType(CommJobException.class)
                .isThrownBy(call)
                .withMessageContainingAll(words)
                .satisfies(e -> assertThat(e.reason()).as(e.getMessage()).isEqualTo(reason));
    }
}
