package io.commjob.controller.build;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.commjob.controller.model.Assignments;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.Snapshot;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the test cluster cannot show, because it has no such nodes, devices or autoscaler. */
class PodFactoryTest {
    private static final KubernetesSerialization YAML = new KubernetesSerialization();
    private static final String SIDECAR = "/spec/initContainers/0";

    private final Settings settings = new SmallRyeConfigBuilder()
            .withMapping(Settings.class)
            .withDefaultValue("operator.sidecar-image", "sidecar")
            .build()
            .getConfigMapping(Settings.class);

    @ParameterizedTest
    @CsvSource({"2, 999m", "8, 999m", "1, 500m"})
    void aGuaranteedPodsSidecarGetsNoOddNumberOfWholeCpus(int appCpus, String expected) {
        JsonNode pod = pod(job("", "", "resources: {limits: {cpu: %d, memory: 1Gi}}".formatted(appCpus)));

        assertThat(pod.at(SIDECAR + "/resources/requests/cpu").asText()).isEqualTo(expected);
        assertThat(pod.at(SIDECAR + "/resources/limits/cpu").asText()).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                             | 1 | 256Mi
            ''                                             | 8 | 388Mi
            resources: {rdma/hca: 1}                       | 1 | 336Mi
            resources: {rdma/hca: 1}, rdma: Disabled       | 1 | 256Mi
            devices: [mlx5_0, mlx5_1, mlx5_2]              | 1 | 376Mi
            resources: {rdma/hca: 1, memory: 100Mi}        | 1 | 164Mi
            """)
    void theSidecarsMemoryGrowsWithItsRanksAndPorts(String transport, int ranks, String expected) {
        JsonNode pod = pod(job("transport: {" + transport + "},", "ranksPerPod: " + ranks + ",", ""));

        assertThat(pod.at(SIDECAR + "/resources/limits/memory").asText()).isEqualTo(expected);
    }

    @Test
    void autoscalersAreToldToLeaveThePodAlone() {
        JsonNode annotations = pod(job("", "", "")).at("/metadata/annotations");

        assertThat(annotations
                        .path("cluster-autoscaler.kubernetes.io/safe-to-evict")
                        .asText())
                .isEqualTo("false");
        assertThat(annotations.path("karpenter.sh/do-not-disrupt").asText()).isEqualTo("true");
    }

    @Test
    void aLargeJobIsCachedAsASummaryWithTheSameHashes() {
        StoredJob cached = job("", "", "args: [" + "x".repeat(100_000) + "]");
        StoredJob edited = job("", "", "args: [" + "y".repeat(100_000) + "]");

        assertThat(YAML.asJson(cached).length()).isLessThan(1000);
        assertThat(YAML.clone(cached).digest()).isEqualTo(cached.digest()).isNotEqualTo(edited.digest());
        assertThat(cached.plan().roles().getFirst().usesEntrypoint()).isFalse();
    }

    private static StoredJob job(String spec, String role, String app) {
        return YAML.unmarshal(
                "metadata: {name: j, namespace: a, uid: u}\nspec: {%s sharedMemory: 8Mi, roles: [{name: w, pods: 1, %s template: {spec: {containers: [{name: app, command: [run], %s}]}}}]}"
                        .formatted(spec, role, app),
                StoredJob.class);
    }

    private JsonNode pod(StoredJob job) {
        CommJobStatus status = Lifecycle.decide(new Snapshot(job.plan(), 1, null, List.of(), null, null), Instant.EPOCH)
                .status()
                .withAssigned(Assignments.first(settings));
        return new PodFactory(
                        settings, job, status, new Surroundings(List.of(), _ -> JsonNodeFactory.instance.missingNode()))
                .build(job.plan().pod(0));
    }
}
