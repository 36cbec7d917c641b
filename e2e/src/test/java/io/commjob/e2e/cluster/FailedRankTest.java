package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One rank ends badly while the others make a call that needs it. */
@OnCluster
@Execution(CONCURRENT)
class FailedRankTest {
    @ParameterizedTest
    @CsvSource({"exit 7, code 7", "kill -KILL $$$$, SIGKILL"}) // Kubernetes reads $$ in a command as $.
    void failsTheJobAndIsNamed(String ending, String explanation, Namespace namespace) {
        String script = """
                echo started
                if [ "$RANK" != 3 ]; then exec commjob-example allreduce; fi
                echo waiting
                until [ -e "$COMMJOB_DIR/go" ]; do sleep 0.1; done
                %s
                """.formatted(ending);
        String pod = Example.PODS.get(1);
        namespace.apply(new Example().withScript(script).withoutRestarts().manifest());
        namespace.awaitLog(Example.PODS.get(0), "started");
        namespace.awaitLog(pod, "waiting");
        namespace.awaitPhase(Example.NAME, "Running");

        // The container may be gone before kubectl has heard how its command ended.
        namespace
                .kubectl("exec", pod, "--", "sh", "-c", "touch \"$COMMJOB_DIR/go\"")
                .run();

        assertThat(namespace
                        .awaitPhase(Example.NAME, "Failed")
                        .at("/status/message")
                        .asText())
                .containsIgnoringCase("rank 3")
                .contains(pod, explanation);
        Wait.untilAsserted(() -> assertThat(namespace.list("pods"))
                .extracting(each -> each.at("/status/phase").asText())
                .containsExactly("Failed", "Failed"));
        Wait.untilAsserted(() -> assertThat(namespace
                        .kubectl("events", "--for", "commjob/" + Example.NAME)
                        .output())
                .contains(explanation));
    }
}
