package io.commjob.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.status.Cause;
import io.commjob.lifecycle.Reason;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TroubleshootingPageTest {
    @Test
    void explainsEveryReason() {
        Stream<String> reasons = Stream.concat(
                Stream.of(Reason.values()).map(Reason::text),
                Stream.of(Cause.Kind.values()).map(Cause.Kind::reason));

        assertThat(Path.of("../../docs/troubleshooting.md"))
                .content()
                .contains(reasons.map(reason -> "`" + reason + "`").toList());
    }
}
