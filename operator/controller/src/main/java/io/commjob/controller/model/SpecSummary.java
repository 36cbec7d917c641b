package io.commjob.controller.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.commjob.control.support.Text;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobReader;
import java.util.List;

/** Cuts a large spec down to what is read while no pod is built, so that no tenant's jobs can fill the operator's memory. */
final class SpecSummary {
    /** The field that holds the whole spec's {@link SpecDigest}. The API server would prune it from a user's spec. */
    static final String DIGEST = "digest";

    private static final int MAX_WHOLE_CHARS = 8192;
    private static final int MAX_TEXT_CHARS = 1024;

    private SpecSummary() {}

    /** A small spec is kept whole, and a large one that is invalid becomes its error message. */
    static JsonNode of(String name, JsonNode spec) {
        if (spec.has(DIGEST) || spec.toString().length() <= MAX_WHOLE_CHARS) {
            return spec;
        }
        try {
            SpecDigest digest = SpecDigest.of(JobReader.readStored(name, spec));
            ObjectNode summary = ((ObjectNode) spec).set(DIGEST, Json.MAPPER.valueToTree(digest));
            summary.withObjectProperty("transport").remove(List.of("env", "resources"));
            if (summary.get("nodeCheck") instanceof ObjectNode check) {
                check.remove("command");
            }
            for (JsonNode role : summary.path("roles")) {
                ((ObjectNode) role).set("template", template(role.at("/template/spec")));
                ((ObjectNode) role).remove("transport");
            }
            return summary;
        } catch (InvalidJobException e) {
            return new TextNode(Text.clip(String.valueOf(e.getMessage()), MAX_TEXT_CHARS));
        }
    }

    private static ObjectNode template(JsonNode pod) {
        ObjectNode template = Json.newObject();
        ObjectNode spec = template.putObject("spec")
                .put("hostNetwork", pod.path("hostNetwork").asBoolean());
        if (pod.path("terminationGracePeriodSeconds").isNumber()) {
            spec.set("terminationGracePeriodSeconds", pod.get("terminationGracePeriodSeconds"));
        }
        ArrayNode command =
                spec.putArray("containers").addObject().put("name", "app").putArray("command");
        if (!pod.at("/containers/0/command").isEmpty()) {
            command.add("omitted");
        }
        return template;
    }
}
