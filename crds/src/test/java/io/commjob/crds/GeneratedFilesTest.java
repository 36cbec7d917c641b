package io.commjob.crds;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Run with -Dupdate to rewrite the files from the model. */
class GeneratedFilesTest {
    private static final String MARK = "<!-- The rest of this page is generated from the CRD. -->\n";
    private static JsonNode crd;

    @BeforeAll
    static void generate(@TempDir Path scratch) throws IOException {
        crd = CrdGenerator.generate(scratch);
    }

    @ParameterizedTest
    @ValueSource(strings = {"commjobs.commjob.io.yaml", "../helm/commjob/crds/commjobs.commjob.io.yaml"})
    void committedCrdIsTheGeneratedOne(String file) throws IOException {
        check(
                Path.of(file),
                "# Generated from the model in crds/src/main; do not edit.\n"
                        + CrdGenerator.YAML.writeValueAsString(crd));
    }

    @Test
    void committedReferenceIsTheGeneratedOne() throws IOException {
        Path page = Path.of("../docs/commjob.md");
        String text = Files.readString(page);
        check(page, text.substring(0, text.indexOf(MARK)) + MARK + ReferencePage.of(crd));
    }

    @Test
    void everyFieldHasADescription() {
        List<String> undescribed = new ArrayList<>();
        for (JsonNode properties :
                crd.at("/spec/versions/0/schema/openAPIV3Schema").findValues("properties")) {
            collectUndescribed(properties, undescribed);
        }
        assertThat(undescribed).isEmpty();
    }

    private static void collectUndescribed(JsonNode properties, List<String> undescribed) {
        properties.forEachEntry((name, schema) -> {
            if (!schema.hasNonNull("description")) {
                undescribed.add(name);
            }
            schema.findValues("properties").forEach(inner -> collectUndescribed(inner, undescribed));
        });
    }

    private static void check(Path file, String generated) throws IOException {
        if (Boolean.getBoolean("update")) {
            Files.createDirectories(file.toAbsolutePath().getParent());
            Files.writeString(file, generated);
        }
        assertThat(file)
                .as("after changing the model, run: mvn -pl crds test -Dupdate")
                .hasContent(generated);
    }
}
