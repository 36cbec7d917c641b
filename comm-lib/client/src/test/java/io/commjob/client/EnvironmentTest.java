package io.commjob.client;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.nio.ByteBuffer;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What the client refuses before it reaches a sidecar. The rest of it is tested with the engine. */
class EnvironmentTest {
    @Test
    void aProgramWithNoSidecarIsToldHowToStart() {
        assertRefused(() -> Session.open(Map.of("RANK", "0")), "start it in a CommJob or with `commjob run`");
    }

    @Test
    void aChildOfAPerPodCommandNeedsItsRank() {
        assertRefused(() -> Session.open(Map.of("COMMJOB_ATTEMPT", "0")), "RANK is not set");
        assertRefused(() -> Session.open(Map.of("COMMJOB_ATTEMPT", "0", "RANK", "x")), "RANK must be a whole number");
    }

    @Test
    void aBigEndianByteBufferWouldGiveWrongSums() {
        assertRefused(() -> Buffer.wrap(ByteBuffer.allocate(8), DataType.FLOAT32), "byte order");
        assertRefused(() -> Buffer.wrap(new byte[3]).as(DataType.INT16), "not a whole number of int16");
    }

    private static void assertRefused(ThrowingCallable call, String words) {
        assertThatExceptionOfType(CommJobException.class).isThrownBy(call).withMessageContaining(words);
    }
}
