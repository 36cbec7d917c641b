package io.commjob.e2e.operator.scale;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.Optional;

/** The only operator of a cluster of one node, as the node's kernel accounts for it. */
final class OperatorProcess {
    private static final double TICKS_PER_SECOND = 100;

    private final String pid;

    private OperatorProcess(String pid) {
        this.pid = pid;
    }

    /** Replaces the operator by a new process with the chart's defaults and this rate limit. */
    static OperatorProcess install(int writesPerSecond, int burst) {
        Command.of(
                        "helm",
                        "upgrade",
                        Cluster.RELEASE,
                        "helm/commjob",
                        "--namespace",
                        Cluster.OPERATOR_NAMESPACE,
                        "--wait",
                        "--set",
                        "operator.replicas=1,operator.writesPerSecond=%d,operator.writeBurst=%d,operator.podAnnotations.started=at%d"
                                .formatted(writesPerSecond, burst, System.nanoTime()))
                .in(Repository.ROOT)
                .output();
        return new OperatorProcess(Wait.forValue("a single operator", Wait.TIMEOUT, () -> {
            List<String> found = onNode("grep -ls 'quarkus-ru[n]' /proc/[0-9]*/cmdline | cut -d/ -f3")
                    .lines()
                    .toList();
            return found.size() == 1 ? Optional.of(found.getFirst()) : Optional.empty();
        }));
    }

    double cpuSeconds() {
        return Long.parseLong(
                        onNode("awk '{print $14 + $15}' /proc/" + pid + "/stat").strip())
                / TICKS_PER_SECOND;
    }

    long peakResidentMib() {
        return Long.parseLong(onNode("awk '/^VmHWM/ {print $2}' /proc/" + pid + "/status")
                        .strip())
                / 1024;
    }

    private static String onNode(String script) {
        return Command.of(Cluster.SCRIPT.toString(), "node", "node1", "sh", "-c", script)
                .in(Repository.ROOT)
                .output();
    }
}
