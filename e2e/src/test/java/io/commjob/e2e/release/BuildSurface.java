package io.commjob.e2e.release;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The parts of the public surface that can be read from a build without running a job. */
enum BuildSurface {
    JAVA_CLIENT,
    JAVA_MODEL,
    C,
    PYTHON,
    FLAGS,
    CHART,
    CRD;

    Listing listing() {
        return Listing.of(name().toLowerCase(Locale.ROOT).replace('_', '-'));
    }

    /** The root is the repository, or a release's {@linkplain Release#home() home}. */
    List<String> read(Path root, Path scratch) throws Exception {
        return switch (this) {
            case JAVA_CLIENT -> JavaSignatures.ofClient(root);
            case JAVA_MODEL -> JavaSignatures.ofModel(root);
            case C -> CAbi.of(root, scratch);
            case PYTHON -> python(root);
            case FLAGS -> Flags.of(root);
            case CHART -> chart(root.resolve("helm/commjob"));
            case CRD -> crd(root.resolve("helm/commjob"));
        };
    }

    private static List<String> python(Path root) {
        return Command.of(
                        Tools.python(),
                        "-B",
                        Release.PROGRAMS.resolve("signatures.py").toString())
                .env("PYTHONPATH", root.resolve("dist/inject/python").toString())
                .output()
                .lines()
                .toList();
    }

    private static List<String> chart(Path chart) throws IOException {
        JsonNode defaults =
                Documents.yaml(Tools.helm("show", "values", chart.toString()).output());
        JsonNode schema = Documents.json(Files.readString(chart.resolve("values.schema.json")));
        List<String> lines = new ArrayList<>(JsonPaths.ofDocument("default ", defaults));
        lines.addAll(JsonPaths.ofSchema("schema ", schema));
        return lines;
    }

    private static List<String> crd(Path chart) {
        JsonNode crd =
                Documents.yaml(Tools.helm("show", "crds", chart.toString()).output());
        List<String> lines = new ArrayList<>();
        lines.add("name " + crd.at("/metadata/name").asText());
        crd.at("/spec/names/shortNames").forEach(name -> lines.add("name " + name.asText()));
        for (JsonNode version : crd.at("/spec/versions")) {
            lines.addAll(JsonPaths.ofSchema(version.get("name").asText() + " ", version.at("/schema/openAPIV3Schema")));
        }
        return lines;
    }
}
