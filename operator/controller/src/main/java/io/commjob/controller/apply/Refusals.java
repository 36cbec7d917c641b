package io.commjob.controller.apply;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.build.ObstacleException;
import io.commjob.controller.kube.ApiReader;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJob;
import io.commjob.lifecycle.Reason;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.List;
import java.util.Set;

/** Explains why the API server does not create an object. */
final class Refusals {
    private Refusals() {}

    /** Throws unless the job owns the stored object that has this object's name. */
    static void requireOwned(ApiReader reader, String plural, ObjectNode object, StoredJob job) {
        String name = object.at("/metadata/name").asText();
        JsonNode stored = reader.get("v1", job.namespace(), plural, name);
        List<JsonNode> owners =
                stored.at("/metadata/ownerReferences").valueStream().toList();
        if (owners.stream().anyMatch(owner -> owner.path("uid").asText().equals(job.uid()))) {
            return;
        }
        String what = object.get("kind").asText() + " named " + name;
        if (stored.isMissingNode()
                || owners.stream()
                        .anyMatch(owner -> owner.path("kind").asText().equals(CommJob.KIND)
                                && owner.path("name").asText().equals(job.name()))) {
            throw new ObstacleException(
                    Reason.WAITING_FOR_PODS,
                    "waiting for the " + what + " of an earlier job of this name to be deleted");
        }
        throw new ObstacleException(
                Reason.NAME_CONFLICT, "a " + what + " exists and is not this job's: delete it, or rename the job");
    }

    // Webhooks and admission policies use the same status codes as validation, but may accept the pod later.
    static boolean isMalformed(KubernetesClientException e) {
        String message = message(e);
        return Set.of(400, 413, 422).contains(e.getCode())
                && !message.contains("admission webhook")
                && !message.contains("ValidatingAdmissionPolicy");
    }

    static RuntimeException explain(String what, KubernetesClientException e) {
        String message = message(e);
        boolean retriable = e.getCode() < 400
                || e.getCode() == 409
                || e.getCode() == 429
                || (e.getCode() >= 500 && !message.contains("webhook"));
        if (retriable) {
            return e;
        }
        return new ObstacleException(
                isQuota(e) ? Reason.QUOTA_EXCEEDED : Reason.ADMISSION_REFUSED,
                what + " cannot be created: " + message.replaceFirst("^\\S+ \".*?\" is forbidden: ", ""));
    }

    static boolean isQuota(KubernetesClientException e) {
        return message(e).contains("exceeded quota") || message(e).contains("failed quota");
    }

    static String message(KubernetesClientException e) {
        return String.valueOf(
                e.getStatus() == null ? e.getMessage() : e.getStatus().getMessage());
    }
}
