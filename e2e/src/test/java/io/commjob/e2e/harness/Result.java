package io.commjob.e2e.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** The exit code and output of a command. A death by signal n is exit code 128 + n. */
public record Result(List<String> command, int exitCode, String out, String err) {
    /** This result, or a failure that shows all of it. */
    public Result succeeded() {
        if (exitCode != 0) {
            throw new AssertionError(this);
        }
        return this;
    }

    /** The lines of standard output that are JSON objects. */
    public List<JsonNode> jsonLines() {
        return out.lines()
                .filter(line -> line.startsWith("{"))
                .map(Documents::json)
                .toList();
    }

    @Override
    public String toString() {
        return "%s exited with %d%n--- stdout%n%s--- stderr%n%s"
                .formatted(String.join(" ", command), exitCode, out, err);
    }
}
