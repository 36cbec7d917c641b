package io.commjob.crds;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each release adds a copy of its CRD to src/test/released, and every later CRD must accept what those did. */
class CompatibilityTest {
    private static final String SPEC = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

    /** Changes that accept all that was accepted before, with the same meaning. A rule is named by its hash. */
    private static final List<String> REVIEWED = List.of(
            // The operator applies the same defaults, and the rules compare with them.
            "v1alpha1.spec.roles[].launch changed its default",
            "v1alpha1.spec.roles[].ranksPerPod changed its default",
            // The limit on ranks and the fixed shape, as before. Fewer edits are refused, and fewer missing commands.
            "v1alpha1 has a new rule bbec3cdf",
            "v1alpha1.spec.roles has a new rule fcf5caf3",
            "v1alpha1.spec.roles has a new rule ee2b116d",
            "v1alpha1.spec.roles has a new rule dbaf7783",
            "v1alpha1.spec.roles has a new rule 82f4cc63",
            // These refuse only jobs with launch Once or a role without ranks, which are new.
            "v1alpha1.spec.roles has a new rule 57759ad8",
            "v1alpha1.spec.roles has a new rule aaa45d24",
            "v1alpha1.spec.roles has a new rule a997d90e",
            // These refuse only jobs with spec.pods, minPods, spares, dependsOn, successRoles, nodeCheck or
            // torchBackend.
            "v1alpha1 has a new rule f05648af",
            "v1alpha1 has a new rule 226d1031",
            "v1alpha1.spec has a new rule 81925911",
            "v1alpha1.spec has a new rule 154d03cb",
            "v1alpha1.spec has a new rule 8a7bfa38",
            "v1alpha1.spec has a new rule 451c226e",
            "v1alpha1.spec has a new rule 35ed92b1",
            "v1alpha1.spec has a new rule 5288f6b",
            "v1alpha1.spec has a new rule 6a87939c",
            "v1alpha1.spec has a new rule 32f49711",
            "v1alpha1.spec.roles has a new rule 86c24c5e",
            "v1alpha1.spec.roles has a new rule 99e625ee",
            "v1alpha1.spec.roles has a new rule c5acb6ad");

    private static JsonNode current;

    @BeforeAll
    static void readCurrent() throws IOException {
        current = CrdGenerator.YAML.readTree(new File("commjobs.commjob.io.yaml"));
    }

    static File[] releases() {
        return new File("src/test/released").listFiles();
    }

    @ParameterizedTest
    @MethodSource("releases")
    void breaksNoRelease(File release) throws IOException {
        assertThat(BreakingChanges.between(CrdGenerator.YAML.readTree(release), current))
                .isSubsetOf(REVIEWED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                        | {required: [roles, transport]}                 | spec requires more
            ''                                        | {x-kubernetes-validations: [{rule: 'false'}]}  | spec has a new rule
            /properties/scheduling                    | {properties: {}}                               | spec.scheduling.gang is gone
            /properties/peerTimeout                   | {default: 5s}                                  | spec.peerTimeout changed its default
            /properties/peerTimeout                   | {type: integer}                                | spec.peerTimeout changed its type
            /properties/peerTimeout                   | {pattern: s$}                                  | spec.peerTimeout has a new pattern
            /properties/roles/items/properties/pods   | {maximum: 100}                                 | spec.roles[].pods has a lower maximum
            /properties/roles                         | {minItems: 2}                                  | spec.roles has a higher minItems
            /properties/roles/items/properties/launch | {enum: [PerRank]}                              | spec.roles[].launch allows fewer values
            """)
    void noticesABreakingChange(String field, String change, String expected) throws IOException {
        assertThat(BreakingChanges.between(current, changed(field, change)))
                .anyMatch(found -> found.startsWith("v1alpha1." + expected));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /properties                               | {priority: {type: integer}}
            /properties/roles                         | {maxItems: 64, x-kubernetes-validations: []}
            /properties/roles/items/properties/launch | {enum: [Once, PerPod, PerRank, PerNode], description: other words}
            """)
    void allowsGrowth(String field, String change) throws IOException {
        assertThat(BreakingChanges.between(current, changed(field, change))).isEmpty();
    }

    private static JsonNode changed(String field, String change) throws IOException {
        JsonNode crd = current.deepCopy();
        ((ObjectNode) crd.at(SPEC + field)).setAll((ObjectNode) CrdGenerator.YAML.readTree(change));
        return crd;
    }
}
