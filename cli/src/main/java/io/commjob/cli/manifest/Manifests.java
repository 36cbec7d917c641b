package io.commjob.cli.manifest;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.crds.CommJob;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the resources of a file, and finds the CommJob among them. */
public final class Manifests {
    private static final int MAX_BYTES = 3 << 20;

    private Manifests() {}

    /** Reads a file, or standard input if it is "-". The name picks one of several jobs. */
    public static ObjectNode read(String file, @Nullable String name) {
        return find(bytesOf(file), describe(file), name);
    }

    /** Every resource in the file, whatever its kind. */
    public static List<ObjectNode> readAll(String file) {
        return resources(bytesOf(file), describe(file)).toList();
    }

    public static String describe(String file) {
        return file.equals("-") ? "standard input" : file;
    }

    private static byte[] bytesOf(String file) {
        String source = describe(file);
        try (InputStream in = file.equals("-") ? System.in : Files.newInputStream(Path.of(file))) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new UserError(source + " is larger than the 3 MiB that a manifest may have");
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw new UserError("cannot read " + source + ": there is no such file", e);
        } catch (AccessDeniedException e) {
            throw new UserError("cannot read " + source + ": permission denied", e);
        } catch (IOException e) {
            throw new UserError("cannot read " + source + ": " + e.getMessage(), e);
        }
    }

    static ObjectNode find(byte[] bytes, String source, @Nullable String name) {
        List<ObjectNode> jobs = resources(bytes, source)
                .filter(document -> document.path("kind").asText().equals(CommJob.KIND))
                .map(Manifests::named)
                .toList();
        if (jobs.isEmpty()) {
            throw new UserError(source + " holds no resource with kind: " + CommJob.KIND);
        }
        List<ObjectNode> wanted = jobs.stream()
                .filter(job -> name == null || nameOf(job).equals(name))
                .toList();
        if (wanted.size() != 1) {
            String names = jobs.stream().map(Manifests::nameOf).collect(joining(", "));
            throw new UserError(
                    source + " holds the " + (jobs.size() == 1 ? "job " : "jobs ") + names + "; pick one with --name");
        }
        return wanted.getFirst();
    }

    private static Stream<ObjectNode> resources(byte[] bytes, String source) {
        return DocumentParser.parse(bytes, source).stream()
                .flatMap(Manifests::items)
                .filter(JsonNode::isObject)
                .map(ObjectNode.class::cast);
    }

    private static Stream<JsonNode> items(JsonNode document) {
        return document.path("kind").asText().endsWith("List")
                ? document.path("items").valueStream()
                : Stream.of(document);
    }

    /** There is no API server to complete a generated name. */
    private static ObjectNode named(ObjectNode job) {
        if (job.get("metadata") instanceof ObjectNode metadata
                && !metadata.has("name")
                && metadata.has("generateName")) {
            metadata.put("name", metadata.get("generateName").asText() + "local");
        }
        return job;
    }

    private static String nameOf(JsonNode job) {
        return job.at("/metadata/name").asText();
    }
}
