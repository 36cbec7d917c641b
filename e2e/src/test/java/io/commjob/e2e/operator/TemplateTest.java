package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class TemplateTest {
    private static final String TOOL = "image: '" + Cluster.TEST_IMAGE + "'";

    @Test
    void theUsersOwnContainersVolumesAndVariablesWork(Namespace ns) {
        String script = """
                echo "$(cat /staged/note) uid=$(id -u) shard=$(SHARD) of=$(WORLD_SIZE) port=$MASTER_PORT/$PET_MASTER_PORT torchrun=$PET_NODE_RANK/$PET_NNODES/$PET_NPROC_PER_NODE"
                df -k /dev/shm | grep -q 12288 && timeout 90 sh -c 'until nslookup -type=a $(MASTER_ADDR).cluster.local >/dev/null; do sleep 0.5; done'; echo "lookup $?"
                """;
        Manifest.of("j", 2, script)
                .pod("""
                        restartPolicy: OnFailure,
                        securityContext: {runAsUser: 4321},
                        volumes: [{name: staged, emptyDir: {}}, {name: shm, emptyDir: {medium: Memory, sizeLimit: 12Mi}}],
                        initContainers: [
                          {name: native, %1$s, restartPolicy: Always, command: [sleep, infinity]},
                          {name: stage, %1$s, command: [sh, -c, echo staged >/staged/note], volumeMounts: [{name: staged, mountPath: /staged}]}]
                        """.formatted(TOOL))
                .app("""
                        resources: {requests: {cpu: 0.05}}, readinessProbe: {exec: {command: [test, -e, /never]}},
                        volumeMounts: [{name: staged, mountPath: /staged}, {name: shm, mountPath: /dev/shm}],
                        env: [
                          {name: MASTER_PORT, value: "12345"}, {name: PET_NPROC_PER_NODE, value: "4"},
                          {name: SHARD, valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-completion-index']"}}}]
                        """)
                .helper("name: endless, " + TOOL + ", command: [sleep, infinity]")
                .applyIn(ns);

        Jobs.await(ns, "j", "Succeeded");
        JsonNode pod = ns.await(
                "pod/j-w-1",
                found -> Jobs.find(found.at("/status/containerStatuses"), "name", "endless")
                        .path("state")
                        .has("terminated"));

        assertThat(ns.finalLogs("j-w-1"))
                .contains("staged uid=4321 shard=1 of=2 port=12345/12345 torchrun=1/2/4", "lookup 0");
        assertThat(pod.at("/spec/nodeSelector/kubernetes.io~1arch").asText()).isEqualTo("amd64");
        Jobs.awaitStatus(ns, "j", status -> status.at("/roles/0/succeeded").asInt() == 2);
    }

    @Test
    void rolesAreNumberedInOrder(Namespace ns) {
        String script = "echo rank $RANK local $LOCAL_RANK of $WORLD_SIZE on $(hostname)";
        Manifest.of("j", 1, script)
                .role("name: driver")
                .and(Manifest.of("j", 1, script).role("ranksPerPod: 2"))
                .applyIn(ns);

        Jobs.await(ns, "j", "Succeeded");

        ns.awaitLog("j-driver-0", "rank 0 local 0 of 3 on j-driver-0");
        ns.awaitLog("j-w-0", "rank 2 local 1 of 3 on j-w-0");
        assertThat(
                        ns.list(
                                "pods",
                                "--selector=commjob.io/job-name=j,commjob.io/role=w,commjob.io/role-index=0,commjob.io/pod-index=1"))
                .hasSize(1);
        assertThat(ns.kubectl("get", "cjob").output())
                .containsPattern("PHASE +REASON +RANKS +RESTARTS +TRANSPORT")
                .containsPattern("j +Succeeded +Completed +3 +0 ");
    }

    @Test
    void aGuaranteedPodStaysSoUnderAQuotaAndTheSidecarPaysForTheArenas(Namespace ns) {
        ns.kubectl(
                        "create",
                        "quota",
                        "q",
                        "--hard=requests.cpu=4,limits.cpu=4,requests.memory=4Gi,limits.memory=4Gi,secrets=1,services=1")
                .output();
        Manifest.of("j", 1, Manifest.WAIT_FOR_RELEASE)
                .spec("sharedMemory: 128Mi")
                .role("ranksPerPod: 2")
                .app("resources: {limits: {cpu: 100m, memory: 32Mi}}")
                .applyIn(ns);
        Jobs.await(ns, "j", "Running");
        assertThat(ns.get("pod/j-w-0").at("/status/qosClass").asText()).isEqualTo("Guaranteed");
        // The app, whose limit is an eighth of the arenas, touches every page of them.
        String read = ns.kubectl(
                        "exec", "j-w-0", "--", "sh", "-c", "find /commjob/attempt-0 -type f -exec cat {} + | wc -c")
                .output();
        assertThat(Long.parseLong(read.strip())).isGreaterThanOrEqualTo(256L << 20);

        // The quota of Secrets and Services is full of the job's own, which must not block a replacement.
        ns.kubectl("delete", "pod/j-w-0").output();
        assertThat(Jobs.awaitAttempt(ns, "j", 1).path("restarts").asInt()).isZero();
    }

    @Test
    void podLevelResourcesGrowByTheSidecars(Namespace ns) {
        Manifest.gated("j", 1)
                .pod("resources: {requests: {cpu: 1, memory: 100Mi}, limits: {cpu: 1, memory: 100Mi}}")
                .applyIn(ns);

        JsonNode pod = ns.await("pod/j-w-0", _ -> true);

        assertThat(pod.at("/spec/resources/limits")).isEqualTo(Documents.yaml("{cpu: 1500m, memory: 372Mi}"));
        assertThat(pod.at("/status/qosClass").asText()).isEqualTo("Guaranteed");
    }

    @Test
    void theSidecarsCpuGrowsWithTheAppsUpToHalfACoreForEachRank(Namespace ns) {
        Manifest.gated("large", 1)
                .role("ranksPerPod: 8")
                .app("resources: {requests: {cpu: 48}, limits: {cpu: 64}}")
                .applyIn(ns);
        Manifest.gated("lone", 1).app("resources: {requests: {cpu: 48}}").applyIn(ns);
        Manifest.gated("small", 1).app("resources: {requests: {cpu: 1}}").applyIn(ns);

        JsonNode large = sidecarResources(ns, "large");
        assertThat(large.at("/requests/cpu").asText()).isEqualTo("3");
        assertThat(large.at("/limits/cpu").asText()).isEqualTo("6");
        assertThat(sidecarResources(ns, "lone").at("/requests/cpu").asText()).isEqualTo("500m");
        assertThat(sidecarResources(ns, "small").at("/requests/cpu").asText()).isEqualTo("100m");
    }

    private static JsonNode sidecarResources(Namespace ns, String job) {
        return ns.await("pod/" + job + "-w-0", _ -> true).at("/spec/initContainers/0/resources");
    }

    @Test
    void twoJobsShareOneNodesNetwork(Namespace ns) {
        for (String job : List.of("a", "b")) {
            Manifest.of(job, 2, "echo port $MASTER_PORT; " + Manifest.ALLREDUCE + " && " + Manifest.WAIT_FOR_RELEASE)
                    .pod("hostNetwork: true, nodeSelector: {kubernetes.io/hostname: node2}")
                    .applyIn(ns);
        }

        List<String> ports = Stream.of("a", "b")
                .map(job -> ns.awaitLog(job + "-w-1", "elements are right")
                        .lines()
                        .filter(line -> line.startsWith("port "))
                        .findFirst()
                        .orElseThrow())
                .toList();

        assertThat(ports).doesNotHaveDuplicates();
        assertThat(Jobs.await(ns, "a", "Running").path("attempt").asInt()).isZero();
        assertThat(Jobs.await(ns, "b", "Running").path("attempt").asInt()).isZero();
    }
}
