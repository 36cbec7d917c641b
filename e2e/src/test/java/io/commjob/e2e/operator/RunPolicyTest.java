package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class RunPolicyTest {
    @Test
    void theStartUpDeadlineSaysWhatWasInTheWayAndTheTimeToLiveDeletesTheJob(Namespace ns) {
        Manifest.gated("j", 2).applyIn(ns);
        Jobs.awaitReason(ns, "j", "SchedulingGated");

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {startupDeadlineSeconds: 3}}");
        assertThat(Jobs.awaitReason(ns, "j", "StartupDeadlineExceeded")).contains("pod j-w-0", "scheduling gates");
        Jobs.awaitPods(ns);

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {ttlSecondsAfterFinished: 3}}");
        Wait.untilAsserted(() ->
                assertThat(ns.list("commjobs,services,secrets,networkpolicies")).isEmpty());
    }

    @Test
    void podsOfASuccessCanBeDropped(Namespace ns) {
        Manifest.of("j", 1, "true").policy("keepPods: OnFailure").applyIn(ns);

        Jobs.await(ns, "j", "Succeeded");

        Jobs.awaitPods(ns);
        assertThat(Jobs.status(ns, "j").path("phase").asText()).isEqualTo("Succeeded");
    }

    @Test
    void aSuspendedJobResumesElsewhere(Namespace ns) {
        Function<String, Manifest> on =
                node -> Manifest.of("j", 1, "[ $COMMJOB_ATTEMPT != 0 ] || " + Manifest.WAIT_FOR_RELEASE)
                        .pod("nodeSelector: {kubernetes.io/hostname: " + node + "}");
        on.apply("node1").applyIn(ns);
        Jobs.await(ns, "j", "Running");

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {suspend: true}}");
        ns.kubectl("wait", "--for=condition=Suspended", "commjob/j", "--timeout=100s")
                .output();
        Jobs.awaitPods(ns);
        assertThat(Jobs.status(ns, "j").has("startTime")).isFalse();

        on.apply("node3").policy("suspend: false").applyIn(ns);
        ns.kubectl("wait", "--for=condition=Succeeded", "commjob/j", "--timeout=100s")
                .output();
        JsonNode status = Jobs.status(ns, "j");
        assertThat(status.path("restarts").asInt()).isZero();
        assertThat(Jobs.holds(status, "Suspended")).isFalse();
        assertThat(Instant.parse(status.path("completionTime").asText()))
                .isAfter(Instant.parse(status.path("startTime").asText()));
        assertThat(ns.list("pods"))
                .extracting(pod -> pod.at("/spec/nodeName").asText())
                .containsExactly("node3");
    }

    @Test
    void theActiveDeadlineStopsAProgramBehindAShellAndKeepsItsLogs(Namespace ns) {
        String program = "trap 'echo told to stop >&2; exit' TERM; echo ready; " + Manifest.WAIT_FOR_RELEASE;
        Manifest.of("j", 1, "sh -c \"" + program + "\" | cat")
                .policy("keepPods: OnFailure")
                .applyIn(ns);
        ns.awaitLog("j-w-0", "ready");

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {activeDeadlineSeconds: 1}}");

        assertThat(Jobs.await(ns, "j", "Failed").path("reason").asText()).isEqualTo("DeadlineExceeded");
        assertThat(ns.finalLogs("j-w-0")).contains("told to stop");
    }

    @Test
    void aCrashLoopBacksOffAndEndsAtTheLimit(Namespace ns) {
        Manifest.of("j", 1, "date +%s; exit 3")
                .policy("backoffLimit: 3, fatalExitCodes: [42]")
                .applyIn(ns);

        JsonNode status = Jobs.await(ns, "j", "Failed");

        assertThat(status.path("restarts").asInt()).isEqualTo(3);
        assertThat(status.path("message").asText()).contains("rank 0", "code 3", "backoffLimit of 3");
        Jobs.awaitEvent(ns, "RankFailed", "restarting as attempt 3");
        List<Long> starts = ns.finalLogs("j-w-0")
                .lines()
                .filter(line -> line.matches("[0-9]+"))
                .map(Long::valueOf)
                .toList();
        assertThat(starts).hasSize(4);
        assertThat(starts.getLast() - starts.getFirst())
                .as("the seconds of back-off")
                .isGreaterThanOrEqualTo(1 + 2);
    }
}
