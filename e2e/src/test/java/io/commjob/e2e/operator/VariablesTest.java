package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class VariablesTest {
    @Test
    void theUsersPortWinsFromAnySourceAndGlooIsToldTheNodesInterface(Namespace ns) {
        ns.kubectl("create", "configmap", "c", "--from-literal=MASTER_PORT=23456")
                .output();
        ns.kubectl("create", "secret", "generic", "s", "--from-literal=ADDR=elsewhere")
                .output();
        Manifest.of(
                        "j",
                        1,
                        "echo $MASTER_PORT $PET_MASTER_PORT $PET_MASTER_ADDR $(WORLD_SIZE) $SIZE $GLOO_SOCKET_IFNAME")
                .pod("hostNetwork: true")
                .app(
                        "envFrom: [{configMapRef: {name: c}}, {prefix: MASTER_, secretRef: {name: s}}], env: [{name: SIZE, value: of-$(WORLD_SIZE)}]")
                .applyIn(ns);

        Jobs.await(ns, "j", "Succeeded");

        assertThat(ns.finalLogs("j-w-0")).isEqualTo("23456 23456 elsewhere 1 of-1 eth0\n");
        assertThat(ns.get("pod/j-w-0").findValuesAsText("hostPort")).contains("23456");
    }
}
