package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Prerequisite;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;

/** Each job has a network namespace of its own, in which a firewall rule drops or rejects packets. */
@RunsJobs
@ExtendWith(LinkCutTest.NeedsNamespaces.class)
class LinkCutTest {
    static final class NeedsNamespaces implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return Prerequisite.evaluate(context, Command.of("sh", "-c", "unshare --net iptables --wait --list"));
        }
    }

    @Test
    void aCutLinkNamesBothEnds(@TempDir Path triggers) {
        try (ScriptedJob job = isolated(triggers, "--peer-timeout 5s", "delay-sigterm ready loop")) {
            job.awaitReady(0);
            // The coordinator's own pod reaches it through the same port, by the connection that it made itself.
            List<Integer> allowed = new ArrayList<>(List.of(job.port(0, "http"), job.port(1, "http")));
            allowed.addAll(Processes.localPortsConnectedTo(job.sidecar(0), job.port(0, "control")));
            dropAllBut(job, allowed);

            assertThat(job.failure()).contains(job.pod(0), job.pod(1), "is cut");
            for (int rank = 0; rank < 2; rank++) {
                assertThat(job.awaitError(0, rank).group(2)).contains(job.pod(0), job.pod(1));
            }
        }
    }

    @Test
    void aBlockedDataPathNamesBothEndsAtTheTimeOut(@TempDir Path triggers) {
        try (ScriptedJob job = isolated(triggers, "", "ready timeout=4000 loop")) {
            job.awaitReady(0);
            dropAllBut(job, List.of(job.port(0, "http"), job.port(1, "http"), job.port(0, "control")));

            assertThat(job.failure()).contains(job.pod(0), job.pod(1), "timed out", "blocked");
        }
    }

    /** Both timeouts are longer than the test may take, so only the coordinator's verdict can end the calls. */
    @Test
    void aResetDataConnectionIsNamedWithoutATimeout(@TempDir Path triggers) {
        try (ScriptedJob job = isolated(triggers, "--timeout 10m --peer-timeout 10m", "delay-sigterm ready loop")) {
            job.awaitReady(0);
            List<Integer> allowed = List.of(job.port(0, "http"), job.port(1, "http"), job.port(0, "control"));
            filterAllBut(job, allowed, "-m tcp ! --tcp-flags RST RST -j REJECT --reject-with tcp-reset");

            assertThat(job.failure()).startsWith("the data link between").contains(job.pod(0), job.pod(1));
            for (int rank = 0; rank < 2; rank++) {
                assertThat(job.awaitError(0, rank).group(2)).contains("the data link between");
            }
        }
    }

    private static ScriptedJob isolated(Path triggers, String flags, String script) {
        Command commjob = Command.of(
                "unshare", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh", ScriptedJob.COMMJOB);
        return new ScriptedJob(commjob.leavingNothing(), triggers, 2, 1, flags, script);
    }

    private static void dropAllBut(ScriptedJob job, List<Integer> ports) {
        filterAllBut(job, ports, "-j DROP");
    }

    private static void filterAllBut(ScriptedJob job, List<Integer> ports, String rule) {
        String allowed = String.join(",", ports.stream().map(String::valueOf).toList());
        Command.of("nsenter", "--net=/proc/" + job.running.handle().pid() + "/ns/net")
                .with(words("iptables --wait -A INPUT -p tcp -m multiport ! --ports " + allowed + " " + rule))
                .output();
    }
}
