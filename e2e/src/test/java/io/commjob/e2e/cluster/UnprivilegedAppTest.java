package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What the app's container does not need, and is not given. */
@OnCluster
@Execution(CONCURRENT)
class UnprivilegedAppTest {
    @Test
    void runsAsAUserUnknownToItsImageAndToTheSidecar(Namespace namespace) {
        namespace.enforceRestricted();
        namespace.apply(new Example().asUser(1_000_680_000).manifest());

        namespace.awaitPhase(Example.NAME, "Succeeded");

        JsonNode pod = namespace.get("pod/" + Example.PODS.get(1));
        assertThat(pod.at("/spec/securityContext").has("fsGroup")).isFalse();
        assertThat(pod.at("/spec/containers/0/securityContext/readOnlyRootFilesystem")
                        .asBoolean())
                .isTrue();
        assertThat(namespace.finalLogs(Example.PODS.get(1))).contains(Example.verdictOf(3));
    }

    @Test
    void seesNoSecretDeviceOrCapability(Namespace namespace) {
        String script = """
                if [ "$LOCAL_RANK" = 0 ]; then
                  env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/mounts; grep ^Cap /proc/self/status; ls /dev
                  find "$COMMJOB_DIR" -type f -size -64k -exec strings {} +
                fi
                """;
        namespace.enforceRestricted();
        namespace.apply(
                new Example().withoutServiceAccountToken().withScript(script).manifest());

        namespace.awaitPhase(Example.NAME, "Succeeded");

        String seen = namespace.finalLogs(Example.PODS.get(0));
        List<String> secrets = namespace.list("secrets").stream()
                .flatMap(secret -> secret.path("data").valueStream())
                .map(value -> new String(Base64.getDecoder().decode(value.asText()), StandardCharsets.UTF_8))
                .toList();
        assertThat(secrets).isNotEmpty();
        assertThat(seen)
                .contains("WORLD_SIZE=4", "CapBnd:\t0000000000000000")
                .doesNotContain(secrets)
                .doesNotContain("serviceaccount", "infiniband");
    }
}
