package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** An app without a command runs from its image's ENTRYPOINT, which in the test image is sh. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class EntrypointTest {
    @Test
    void runsWithItsArgumentsAndRestartsInNewPods(Namespace ns) {
        ns.enforceRestricted();
        String script =
                "if [ $COMMJOB_ATTEMPT = 0 ]; then [ $RANK = 1 ] && echo bad batch && exit 7; exec sleep 300; fi; "
                        + Manifest.ALLREDUCE;
        Manifest.of("j", 2, "")
                .app("command: null, args: [-c, '" + script + "']")
                .pod(
                        "terminationGracePeriodSeconds: 1, securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}")
                .app("securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")
                .applyIn(ns);

        JsonNode status = Jobs.await(ns, "j", "Succeeded");

        assertThat(status.at("/lastFailure/message").asText()).contains("rank 1", "code 7", "bad batch");
        assertThat(status.path("restarts").asInt()).isOne();
        Jobs.awaitPods(ns, "j-w-0-a1", "j-w-1-a1");
        for (String pod : ns.podNames()) {
            assertThat(ns.finalLogs(pod)).contains("elements are right");
            ns.await("pod/" + pod, found -> found.at("/status/phase").asText().equals("Succeeded"));
        }
    }
}
