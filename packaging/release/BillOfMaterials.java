import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Adds to Maven's CycloneDX document the conda packages whose native libraries we ship, and prints it. */
final class BillOfMaterials {
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The toolchains that the packaging copies from, in the order in which a library's package is looked for. */
    private static final List<String> TOOLCHAINS = List.of("images", "pmix", "libfabric", "build");

    private BillOfMaterials() {}

    /** The arguments are Maven's document, the folder of the toolchains, and dist/. */
    public static void main(String[] arguments) throws IOException {
        ObjectNode bom = (ObjectNode) JSON.readTree(Path.of(arguments[0]).toFile());
        Set<String> unlisted = nativeLibraries(Path.of(arguments[2]));
        Set<String> listed = new HashSet<>();
        for (JsonNode conda : packages(Path.of(arguments[1]))) {
            List<String> files = conda.path("files").valueStream().map(file -> file.asText().replaceFirst(".*/", "")).toList();
            if (unlisted.removeAll(files) && listed.add(conda.path("name").asText())) {
                add(bom.withArrayProperty("components"), conda);
            }
        }
        if (!unlisted.isEmpty()) {
            throw new IOException("No package is known for " + unlisted);
        }
        System.out.write(bom.toPrettyString().getBytes(UTF_8));
        System.out.flush();
    }

    /** The images add the C library. Ours, and the one from JUCX's jar, are in Maven's part. */
    private static Set<String> nativeLibraries(Path dist) throws IOException {
        Set<String> names = new TreeSet<>(Set.of("libc.so.6"));
        try (Stream<Path> files = Files.walk(dist)) {
            files.filter(Files::isRegularFile)
                    .map(file -> file.getFileName().toString())
                    .filter(name -> name.matches(".*\\.so(\\.\\d+)*") && !name.matches("lib(commjob|jucx).*"))
                    .forEach(names::add);
        }
        return names;
    }

    private static List<JsonNode> packages(Path tools) throws IOException {
        List<JsonNode> packages = new ArrayList<>();
        for (String toolchain : TOOLCHAINS) {
            try (Stream<Path> files = Files.list(tools.resolve(toolchain).resolve("conda-meta"))) {
                for (Path file : files.filter(file -> file.toString().endsWith(".json")).sorted().toList()) {
                    packages.add(JSON.readTree(file.toFile()));
                }
            }
        }
        return packages;
    }

    private static void add(ArrayNode components, JsonNode conda) {
        String name = conda.path("name").asText();
        String version = conda.path("version").asText();
        components.addObject()
                .put("type", "library")
                .put("name", name)
                .put("version", version)
                .put("purl", "pkg:conda/" + name + "@" + version + "?channel=conda-forge")
                .putArray("licenses")
                .addObject()
                .putObject("license")
                .put("name", conda.path("license").asText());
    }
}
