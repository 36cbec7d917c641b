package io.commjob.crds;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.crdv2.generator.CRDGenerator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Generates the CRD from the model, and adds what fabric8's annotations cannot express. */
final class CrdGenerator {
    static final YAMLMapper YAML = YAMLMapper.builder()
            .enable(YAMLGenerator.Feature.MINIMIZE_QUOTES, YAMLGenerator.Feature.INDENT_ARRAYS_WITH_INDICATOR)
            .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER, YAMLGenerator.Feature.SPLIT_LINES)
            .build();

    // Unknown fields must be preserved at every declared level, or the API server prunes them.
    private static final String TEMPLATE = """
            type: object
            x-kubernetes-preserve-unknown-fields: true
            required: [spec]
            properties:
              spec:
                description: The pod's spec. Fields that are not listed here reach the pod unchanged.
                type: object
                x-kubernetes-preserve-unknown-fields: true
                required: [containers]
                properties:
                  containers:
                    description: The app, then any helpers. Helpers are stopped when the job ends.
                    type: array
                    x-kubernetes-validations:
                      - rule: size(self) > 0
                        message: containers needs at least one container, the app
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      required: [name]
                      properties:
                        name: {type: string, description: The container's name.}
                        command: {type: array, items: {type: string}, description: The program to run. Without one the image's ENTRYPOINT runs once in each pod.}
            """;

    private static final String RESOURCE_AMOUNT = """
            x-kubernetes-int-or-string: true
            maxLength: 32
            x-kubernetes-validations:
              - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !quantity(self).isLessThan(quantity('0'))"
                message: must be a quantity such as 1, 500m or 2Gi
            """;

    private static final String COLUMNS = """
            - {name: Phase, type: string, jsonPath: .status.phase}
            - {name: Reason, type: string, jsonPath: .status.reason}
            - {name: Ranks, type: integer, jsonPath: .status.ranks}
            - {name: Restarts, type: integer, jsonPath: .status.restarts}
            - {name: Transport, type: string, jsonPath: .status.transport}
            - {name: Warning, type: string, jsonPath: .status.warning}
            - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
            - {name: Attempt, type: integer, jsonPath: .status.attempt, priority: 1}
            - {name: Message, type: string, jsonPath: .status.message, priority: 1}
            """;

    private CrdGenerator() {}

    static JsonNode generate(Path scratch) throws IOException {
        new CRDGenerator()
                .customResourceClasses(CommJob.class)
                .inOutputDir(scratch.toFile())
                .generate();
        JsonNode crd =
                YAML.readTree(scratch.resolve("commjobs.commjob.io-v1.yml").toFile());
        ObjectNode version = (ObjectNode) crd.at("/spec/versions/0");
        version.set("additionalPrinterColumns", YAML.readTree(COLUMNS));
        version.withObjectProperty("subresources")
                .putObject("scale")
                .put("specReplicasPath", ".spec.pods")
                .put("statusReplicasPath", ".status.membership.pods")
                .put("labelSelectorPath", ".status.membership.selector");

        ObjectNode root = (ObjectNode) version.at("/schema/openAPIV3Schema");
        root.put("description", "A set of pods whose processes call collectives through a sidecar.");
        field(root, "spec.roles.template").setAll((ObjectNode) YAML.readTree(TEMPLATE));
        for (String path : List.of("spec.sharedMemory", "spec.roles.sharedMemory")) {
            field(root, path).put("maxLength", 32).remove("anyOf");
        }
        for (String path : List.of("spec.transport.resources", "spec.roles.transport.resources")) {
            field(root, path).set("additionalProperties", YAML.readTree(RESOURCE_AMOUNT));
        }
        for (String list : List.of("claims", "devices", "networks")) {
            field(root, "spec.transport." + list).withObjectProperty("items").put("maxLength", 253);
        }
        field(root, "spec.successRoles")
                .put("minItems", 1)
                .withObjectProperty("items")
                .put("maxLength", 59);
        field(root, "spec.nodeCheck.command").withObjectProperty("items").put("maxLength", 16_384);
        for (String time : List.of(
                "startTime",
                "attemptStartTime",
                "completionTime",
                "lastFailure.time",
                "membership.waitingSince",
                "membership.lastGrowthTime",
                "conditions.lastTransitionTime")) {
            field(root, "status." + time).put("format", "date-time");
        }
        field(root, "status.conditions")
                .put("x-kubernetes-list-type", "map")
                .putArray("x-kubernetes-list-map-keys")
                .add("type");
        writeBoundsAsIntegers(root);
        dropRepeatedRules(root);
        return crd;
    }

    private static ObjectNode field(JsonNode schema, String path) {
        for (String name : path.split("\\.", -1)) {
            schema = (schema.has("items") ? schema.get("items") : schema)
                    .get("properties")
                    .required(name);
        }
        return (ObjectNode) schema;
    }

    private static void writeBoundsAsIntegers(JsonNode root) {
        for (String bound : List.of("minimum", "maximum")) {
            root.findParents(bound)
                    .forEach(schema ->
                            ((ObjectNode) schema).put(bound, schema.get(bound).asLong()));
        }
    }

    // The generator finds a record component's rules twice: on its field and on its accessor.
    private static void dropRepeatedRules(JsonNode schema) {
        if (schema.get("x-kubernetes-validations") instanceof ArrayNode rules) {
            List<JsonNode> distinct = rules.valueStream().distinct().toList();
            rules.removeAll().addAll(distinct);
        }
        schema.forEach(CrdGenerator::dropRepeatedRules);
    }
}
