package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.cli.manifest.KubernetesFields;
import io.commjob.crds.CommJob;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobReader;
import java.util.List;
import java.util.Map;

/**
 * One converted job, which is valid.
 *
 * @param source the old job's kind and name
 */
record Conversion(String source, ObjectNode job, List<String> notes) {
    private static final Map<String, List<String>> API_VERSIONS = Map.of(
            "MPIJob", List.of("kubeflow.org/v2beta1", "kubeflow.org/v1"),
            "PyTorchJob", List.of("kubeflow.org/v1"),
            "JobSet", List.of("jobset.x-k8s.io/v1alpha2"));

    /** As long as what the API server appends to a generateName. */
    private static final String GENERATED = "xxxxx";

    static boolean isConvertible(JsonNode resource) {
        return API_VERSIONS.containsKey(resource.path("kind").asText());
    }

    static String nameOf(JsonNode resource) {
        String name = resource.at("/metadata/name")
                .asText(resource.at("/metadata/generateName").asText());
        return (resource.path("kind").asText("a document without a kind") + " " + name).strip();
    }

    static Conversion of(ObjectNode resource, boolean checkTemplates) {
        Notes notes = new Notes();
        try {
            ObjectNode job = convert(new Fields(resource.deepCopy(), "", notes));
            validate(job, checkTemplates);
            return new Conversion(nameOf(resource), job, notes.lines());
        } catch (UserError e) {
            throw new UserError("cannot convert " + nameOf(resource) + ": " + e.getMessage(), e);
        }
    }

    private static ObjectNode convert(Fields old) {
        String kind = old.text("kind").orElseThrow();
        List<String> versions = API_VERSIONS.getOrDefault(kind, List.of());
        String version = old.text("apiVersion")
                .filter(versions::contains)
                .orElseThrow(() -> new UserError("apiVersion must be " + String.join(" or ", versions)));
        old.ignore("status");

        ObjectNode job = JsonNodeFactory.instance
                .objectNode()
                .put("apiVersion", CommJob.API_VERSION)
                .put("kind", CommJob.KIND);
        metadata(old.object("metadata"), job.putObject("metadata"));
        ObjectNode spec = job.putObject("spec");
        spec.putArray("roles");
        switch (kind) {
            case "MPIJob" -> MpiJob.convert(old.object("spec"), version.endsWith("/v1"), spec);
            case "PyTorchJob" -> PyTorchJob.convert(old.object("spec"), spec);
            default ->
                JobSet.convert(old.object("spec"), job.at("/metadata/name").asText(), spec);
        }
        if (spec.path("runPolicy").isEmpty()) {
            spec.remove("runPolicy");
        }
        old.reportRest();
        return job;
    }

    private static void metadata(Fields old, ObjectNode metadata) {
        for (String name : List.of("name", "generateName", "namespace")) {
            old.text(name).ifPresent(value -> metadata.put(name, value));
        }
        for (String map : List.of("labels", "annotations")) {
            Fields entries = old.object(map);
            entries.ignore("kubectl.kubernetes.io/last-applied-configuration");
            for (String key : entries.names()) {
                if (key.contains("jobset.sigs.k8s.io/")) {
                    entries.drop(
                            key,
                            "only JobSet's controller acts on it; place pods with affinity to the labels commjob.io/job-name and commjob.io/role");
                }
                entries.take(key)
                        .ifPresent(value -> metadata.withObjectProperty(map).set(key, value));
            }
        }
        // What the API server has added to a job that was saved with kubectl get.
        old.ignore("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink");
        old.drop("finalizers", "they belong to the old object");
        old.drop("ownerReferences", "they belong to the old object");
    }

    private static void validate(ObjectNode job, boolean checkTemplates) {
        ObjectNode named = job.deepCopy();
        ObjectNode metadata = named.withObjectProperty("metadata");
        if (!metadata.has("name") && metadata.has("generateName")) {
            metadata.put("name", metadata.get("generateName").asText() + GENERATED);
        }
        try {
            JobReader.readManifest(named);
            if (checkTemplates) {
                KubernetesFields.check(named);
            }
        } catch (InvalidJobException e) {
            throw new UserError("as a CommJob it would be refused: " + e.getMessage(), e);
        } catch (UserError e) {
            throw new UserError(
                    "as a CommJob it would be refused: " + e.getMessage() + " (--validate false skips this check)", e);
        }
    }
}
