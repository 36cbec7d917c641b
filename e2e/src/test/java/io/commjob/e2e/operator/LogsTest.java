package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class LogsTest {
    @Test
    void aLinePartsTheAttemptsAndAProgressBarShowsAsItIsDrawn(Namespace ns) {
        Manifest.of(
                        "j",
                        1,
                        "[ $COMMJOB_ATTEMPT = 0 ] && echo first >&2 && exit 1; printf '\\rstep 1' >&2; "
                                + Manifest.WAIT_FOR_RELEASE)
                .applyIn(ns);

        assertThat(ns.awaitLog("j-w-0", "step 1")).isEqualTo("first\ncommjob: attempt 1 starts here\n\rstep 1\n");
    }

    @Test
    void statusShowsWhatARestartWaitsFor(Namespace ns, Cluster cluster) {
        Manifest.of("j", 2, Manifest.WAIT_FOR_RELEASE)
                .pod("terminationGracePeriodSeconds: 1")
                .applyIn(ns);
        Jobs.await(ns, "j", "Running");
        ns.kubectl("create", "quota", "q", "--hard=pods=1").output();
        ns.kubectl("delete", "pod/j-w-1", "--wait=false").output();
        Jobs.awaitReason(ns, "j", "QuotaExceeded");

        assertThat(cluster.command("dist/bin/commjob", "status", "j", "--namespace", ns.name())
                        .output())
                .contains("attempt 1", "Restarting: ", "quota")
                .doesNotContain("failed");
    }
}
