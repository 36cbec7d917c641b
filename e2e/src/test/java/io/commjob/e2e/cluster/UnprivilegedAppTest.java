package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.commjob.e2e.cluster.RunningPod.PodProcess;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Folders;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What the app's container does not need, and is not given. The tests look at the running processes. */
@OnCluster
@Execution(CONCURRENT)
class UnprivilegedAppTest {
    private static final long APP_USER = 1_000_680_000;
    private static final long CAP_IPC_LOCK = 1L << 14;

    /** The template restricts nothing, and the sidecar gets all that it can. The operator leaves "plain" as it is. */
    private static final String PRIVILEGED_SIDECAR = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: j}
            spec:
              sharedMemory: 1Mi
              transport: {lockMemory: true, env: {UCX_IB_SL: "3"}}
              roles:
                - name: w
                  pods: 1
                  template:
                    spec:
                      securityContext: {runAsUser: 0}
                      containers:
                        - {name: app, image: "%1$s", command: [sh, -c, "echo started; exec sleep 600"]}
                        - {name: plain, image: "%1$s", command: [sleep, "700"]}
            """.formatted(Cluster.TEST_IMAGE);

    @Test
    void runsAsAUserUnknownToItsImageAndToTheSidecar(Namespace namespace, Cluster cluster) {
        namespace.enforceRestricted();
        namespace.apply(new Example()
                .asUser(APP_USER)
                .withScript("commjob-example allreduce && exec sleep 600")
                .manifest());

        namespace.awaitLog(Example.PODS.get(1), Example.successLine(3));

        RunningPod pod = new RunningPod(cluster, namespace.get("pod/" + Example.PODS.get(1)));
        PodProcess app = pod.launcher();
        PodProcess sidecar = pod.sidecar();
        assertThat(app.status("Uid")).isEqualTo("" + APP_USER).isNotEqualTo(sidecar.status("Uid"));
        assertThat(app.status("Groups").strip()).isIn("", "" + APP_USER);
        assertThat(sidecar.status("Groups")).doesNotContain("" + APP_USER);
    }

    @Test
    void getsNoneOfTheSidecarsCapabilitiesMountsOrSecrets(Namespace namespace, Cluster cluster) throws IOException {
        namespace.apply(PRIVILEGED_SIDECAR);
        namespace.awaitLog("j-w-0", "started");
        RunningPod pod = new RunningPod(cluster, namespace.get("pod/j-w-0"));
        Wait.untilAsserted(() -> {
            pod.running("sleep", "600");
            pod.running("sleep", "700");
        });
        PodProcess app = pod.running("sleep", "600");
        PodProcess plain = pod.running("sleep", "700");
        PodProcess sidecar = pod.sidecar();
        String secret = new String(
                Base64.getDecoder()
                        .decode(namespace
                                .list("secrets")
                                .getFirst()
                                .at("/data/secret")
                                .asText()),
                StandardCharsets.UTF_8);

        // The same probes find all of it in the sidecar.
        assertThat(Long.parseLong(sidecar.status("CapEff"), 16)).isEqualTo(CAP_IPC_LOCK);
        assertThat(sidecar.read("environ")).contains(secret, "UCX_IB_SL");
        assertThat(mountPoints(sidecar)).contains("/etc/commjob");

        SoftAssertions softly = new SoftAssertions();
        softly.assertThat(app.status("CapBnd")).as("capabilities").isEqualTo(plain.status("CapBnd"));
        softly.assertThat(devices(app)).as("devices").isEqualTo(devices(plain));
        softly.assertThat(mountPoints(app))
                .as("mounts")
                .noneMatch(path -> path.contains("serviceaccount"))
                .filteredOn(path -> !path.equals("/commjob"))
                .isEqualTo(mountPoints(plain));
        softly.assertThat(Files.readSymbolicLink(app.file("ns/pid")))
                .as("the PID namespace, which would show the sidecar's environment")
                .isNotEqualTo(Files.readSymbolicLink(sidecar.file("ns/pid")));
        for (PodProcess process : List.of(app, pod.launcher())) {
            softly.assertThat(process.read("environ") + process.read("cmdline"))
                    .as("variables and arguments")
                    .contains("WORLD_SIZE=1")
                    .doesNotContain(secret, "UCX_IB_SL");
        }
        try (Stream<Path> files = Files.walk(app.file("root/commjob"))) {
            softly.assertThat(files.filter(Files::isRegularFile)
                            .map(app.file("")::relativize)
                            .toList())
                    .as("files of the shared volume")
                    .isNotEmpty()
                    .noneMatch(file -> app.read(file.toString()).contains(secret));
        }
        softly.assertAll();
    }

    private static List<String> mountPoints(PodProcess process) {
        return process.read("mounts")
                .lines()
                .map(line -> line.split(" ", -1)[1])
                .sorted()
                .toList();
    }

    private static List<Path> devices(PodProcess process) {
        return Folders.list(process.file("root/dev")).stream()
                .map(Path::getFileName)
                .sorted()
                .toList();
    }
}
