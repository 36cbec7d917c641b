package io.commjob.e2e.cluster;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;

/** A pod template that runs a PyTorch script. It mounts the toolchain, since an image of PyTorch takes minutes to load. */
final class TorchPods {
    private TorchPods() {}

    /** The script, the argument and the folder are paths on this machine, and stay so in the pod. */
    static String template(String script, Path argument, Path folder, String podFields) {
        return """
                {spec: {%6$s securityContext: {runAsUser: 0}, terminationGracePeriodSeconds: 20,
                  containers: [{name: app, image: "%1$s", command: ["%2$s/bin/python", -B, "%3$s", "%4$s"],
                    env: [{name: COMMJOB_WARM_UP, value: "false"}, {name: GLOO_SOCKET_IFNAME, value: eth0}],
                    volumeMounts: [{name: python, mountPath: "%2$s", readOnly: true},
                      {name: script, mountPath: "%3$s", readOnly: true}, {name: folder, mountPath: "%5$s"}]}],
                  volumes: [{name: python, hostPath: {path: "%2$s"}}, {name: script, hostPath: {path: "%3$s"}},
                    {name: folder, hostPath: {path: "%5$s"}}]}}""".formatted(
                        Cluster.TEST_IMAGE,
                        System.getenv("COMMJOB_TOOLS") + "/python",
                        Repository.ROOT.resolve(script),
                        argument,
                        folder,
                        podFields)
                .replace('\n', ' ');
    }
}
