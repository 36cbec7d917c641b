package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Prerequisite;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pods on two nodes that have no IPv4 address. The nodes give such addresses to pods whose names begin with "ipv6". */
@Execution(CONCURRENT)
@ExtendWith(Ipv6Test.NeedsIpv6.class)
class Ipv6Test extends TrainingJobs {
    private static final long PAYLOAD_BYTES = 1 << 20;

    static final class NeedsIpv6 implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            String check = "test -e /proc/sys/net/ipv6 || { echo the kernel has no IPv6 >&2; exit 1; }";
            return Prerequisite.evaluate(context, Command.of("sh", "-c", check));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"UCX", "Libfabric"})
    void aJobRunsCanBeInspectedAndRestarts(String backend) {
        TrainingJob job = job("ipv6")
                .summing(PAYLOAD_BYTES)
                .with("transport: {rdma: Disabled, backend: %s}".formatted(backend))
                .start();

        for (RunningPod pod : List.of(job.pod(0), job.pod(1))) {
            assertThat(pod.object().at("/status/podIPs").findValuesAsText("ip"))
                    .singleElement()
                    .asString()
                    .contains(":");
            assertThat(pod.bytesSent("eth0")).isGreaterThan(PAYLOAD_BYTES);
        }
        Wait.untilAsserted(
                () -> assertThat(job.inspect("status")).containsPattern("\n3 +ipv6-tail-0 +node\\d +tcp\\S*/eth0"));

        job.pod(1).rank(3).signal("KILL");

        job.awaitRunning(1);
        assertThat(job.finish().path("restarts").asInt()).isOne();
    }
}
