package io.commjob.controller.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJob;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads what is needed too seldom to be cached. An object that does not exist is a missing node. */
public final class ApiReader {
    private final KubernetesClient client;

    public ApiReader(KubernetesClient client) {
        this.client = client;
    }

    public JsonNode get(String apiVersion, String namespace, String plural, String name) {
        return read(ApiWriter.collection(apiVersion, namespace, plural) + "/" + URLEncoder.encode(name, UTF_8));
    }

    public Stream<JsonNode> list(String namespace, String plural) {
        return read(ApiWriter.collection("v1", namespace, plural)).path("items").valueStream();
    }

    /** The job with its whole spec, unless that has changed since the informer saw it. */
    public Optional<StoredJob> whole(StoredJob job) {
        if (!job.isSummary()) {
            return Optional.of(job);
        }
        return Optional.of(get(CommJob.API_VERSION, job.namespace(), "commjobs", job.name()))
                .filter(stored -> stored.at("/metadata/uid").asText().equals(job.uid())
                        && stored.at("/metadata/generation").asLong()
                                == job.getMetadata().getGeneration())
                .map(stored -> new StoredJob(job.getMetadata(), stored.path("spec"), job.getStatus()));
    }

    private JsonNode read(String path) {
        String json = client.raw(path);
        return json == null
                ? MissingNode.getInstance()
                : client.getKubernetesSerialization().unmarshal(json, JsonNode.class);
    }
}
