package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
@Tag("slow")
class LimitRangeTest {
    private static void limit(Namespace ns, String yaml) {
        ns.apply(Documents.yaml(
                        "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, "
                                + yaml + "}]}}")
                .toString());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            default: {cpu: 50m}                                      | 100m | 1
            default: {cpu: 100m}, maxLimitRequestRatio: {cpu: 2}     | 500m | 1
            max: {cpu: 80m}                                          | 80m  | 80m
            min: {cpu: 2}, default: {cpu: 2}                         | 2    | 2
            """)
    void theSidecarFitsItselfIn(String range, String request, String limit, Namespace ns) {
        limit(ns, range);
        Manifest.gated("j", 1).applyIn(ns);

        JsonNode resources = Jobs.sidecar(ns.await("pod/j-w-0", _ -> true)).path("resources");

        assertThat(resources.at("/requests/cpu").asText()).isEqualTo(request);
        assertThat(resources.at("/limits/cpu").asText()).isEqualTo(limit);
    }

    @Test
    void whereItCannotTheJobWaitsForTheRemedy(Namespace ns) {
        limit(ns, "max: {memory: 260Mi}");
        Manifest.gated("j", 1).applyIn(ns);
        assertThat(Jobs.awaitReason(ns, "j", "AdmissionRefused"))
                .contains("the sidecar commjob needs 272Mi", "260Mi", "sharedMemory");

        Manifest.gated("j", 1).spec("sharedMemory: 8Mi").applyIn(ns);

        Jobs.awaitPods(ns, "j-w-0");
    }
}
