package io.commjob.e2e.cluster;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.OnCluster;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A second cluster, beside the shared one. Removal after SIGINT is checked when the shared one is closed. */
@OnCluster
class ThrowAwayClusterTest {
    @Test
    void isRemovedWhenItsOwnerIsKilled() throws IOException {
        Cluster.startBare(1).assertRemovedBySignal("KILL");
    }
}
