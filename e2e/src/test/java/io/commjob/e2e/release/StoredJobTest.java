package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.commjob.crds.CommJob;
import io.commjob.e2e.harness.Documents;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A job with every field of a release loses nothing today. */
class StoredJobTest {
    @ParameterizedTest
    @MethodSource("io.commjob.e2e.release.Release#all")
    void hasEveryFieldOfItsRelease(Release release) {
        JsonNode job = stored(release);
        String version = job.get("apiVersion").asText().replace("commjob.io/", "");
        List<String> fields = BuildSurface.CRD.listing().promisedBy(release).stream()
                .filter(line -> line.startsWith(version + " .") && line.contains(": ") && !line.contains(".*"))
                .toList();

        assertThat(withoutTypes(JsonPaths.ofDocument(version + " ", job))).containsAll(withoutTypes(fields));
    }

    @ParameterizedTest
    @MethodSource("io.commjob.e2e.release.Release#all")
    void passesThroughTheModel(Release release) throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        JsonNode job = stored(release);

        String written = mapper.writeValueAsString(mapper.treeToValue(job, CommJob.class));

        assertThat(Documents.json(written)).isEqualTo(job);
    }

    private static JsonNode stored(Release release) {
        return Documents.yaml(release.read("commjob.yaml"));
    }

    private static List<String> withoutTypes(List<String> lines) {
        return lines.stream().map(line -> line.replaceFirst(": \\w+$", "")).toList();
    }
}
