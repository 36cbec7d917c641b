package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A job that cannot start says why, and carries on by itself when the cause goes. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class PendingJobTest {
    @Test
    void admissionThenQuotaThenScheduling(Namespace ns, Cluster cluster) {
        String pool = "example.com/" + ns.name();
        ns.enforceRestricted();
        ns.kubectl("create", "quota", "q", "--hard=pods=0").output();
        Manifest.of("j", 1, "true").pod("nodeSelector: {" + pool + ": here}").applyIn(ns);

        assertThat(Jobs.awaitReason(ns, "j", "AdmissionRefused")).contains("pod j-w-0", "violates PodSecurity");
        cluster.kubectl("label", "namespace", ns.name(), "pod-security.kubernetes.io/enforce-")
                .output();

        assertThat(Jobs.awaitReason(ns, "j", "QuotaExceeded")).contains("pod j-w-0", "quota: q");
        ns.kubectl("delete", "quota", "q").output();

        assertThat(Jobs.awaitReason(ns, "j", "Unschedulable")).contains("pod j-w-0", "selector");
        Jobs.awaitEvent(ns, "Unschedulable", "pod j-w-0");
        cluster.kubectl("label", "node", "node1", pool + "=here").output();

        assertThat(Jobs.await(ns, "j", "Succeeded").path("attempt").asInt()).isZero();
    }

    @Test
    void aSecretThatIsMounted(Namespace ns) {
        Manifest.of("j", 1, "true")
                .pod("volumes: [{name: v, secret: {secretName: keys}}]")
                .app("volumeMounts: [{name: v, mountPath: /keys}]")
                .applyIn(ns);

        assertThat(Jobs.awaitReason(ns, "j", "VolumeMountFailed")).contains("pod j-w-0", "secret \"keys\" not found");
        ns.kubectl("create", "secret", "generic", "keys").output();

        Jobs.await(ns, "j", "Succeeded");
    }

    @Test
    void anImageThenASecretInAVariable(Namespace ns, Cluster cluster) {
        String image = "localhost/" + ns.name() + ":1";
        Manifest.of("j", 1, "true")
                .pod("nodeSelector: {kubernetes.io/hostname: node1}")
                .app("image: '" + image + "', envFrom: [{secretRef: {name: keys}}]")
                .applyIn(ns);

        assertThat(Jobs.awaitReason(ns, "j", "ImagePullFailed")).contains("pod j-w-0", image);
        cluster.onNode(
                        "node1",
                        "ctr",
                        "--namespace",
                        "k8s.io",
                        "images",
                        "tag",
                        "docker.io/" + Cluster.TEST_IMAGE,
                        image)
                .output();

        assertThat(Jobs.awaitReason(ns, "j", "ContainerConfigError"))
                .contains("pod j-w-0", "secret \"keys\" not found");
        ns.kubectl("create", "secret", "generic", "keys").output();

        Jobs.await(ns, "j", "Succeeded");
    }

    @Test
    void aFailedInitContainerIsNamed(Namespace ns) {
        Manifest.of("j", 1, "true")
                .policy("backoffLimit: 0")
                .pod("initContainers: [{name: stage, image: '" + Cluster.TEST_IMAGE
                        + "', command: [sh, -c, echo no data; exit 9]}]")
                .applyIn(ns);

        assertThat(Jobs.await(ns, "j", "Failed").path("message").asText())
                .isEqualTo("pod j-w-0 failed in its init container stage, which exited with code 9: no data");
    }
}
