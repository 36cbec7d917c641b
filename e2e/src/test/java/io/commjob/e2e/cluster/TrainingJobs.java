package io.commjob.e2e.cluster;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The fixture of the tests that disturb a {@link TrainingJob}. */
@OnCluster
abstract class TrainingJobs {
    Cluster cluster;
    Namespace namespace;
    private Path scratch;

    @BeforeEach
    void prepare(Cluster sharedCluster, Namespace ownNamespace, @TempDir Path ownFolder) {
        cluster = sharedCluster;
        namespace = ownNamespace;
        scratch = ownFolder;
    }

    TrainingJob job() {
        return job("train");
    }

    TrainingJob job(String name) {
        return new TrainingJob(cluster, namespace, name, scratch);
    }
}
