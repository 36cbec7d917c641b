package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.Ports;
import io.commjob.control.status.FailureRecord;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import java.util.Base64;
import java.util.HexFormat;

/** Builds what a job needs besides its pods. */
public final class SupportObjects {
    private SupportObjects() {}

    /** Gives each pod a DNS name, from the moment that it has an address. */
    public static ObjectNode service(StoredJob job) {
        ObjectNode service = Json.resource("v1", "Service");
        Names.setOwner(service, job, job.name());
        service.putObject("spec")
                .put("clusterIP", "None")
                .put("publishNotReadyAddresses", true)
                .putObject("selector")
                .put(Names.JOB_UID, job.uid());
        return service;
    }

    /** The secret with which the job's sidecars authenticate each other. The operator never reads it back. */
    public static ObjectNode secret(StoredJob job, CommJobStatus status, byte[] randomBytes) {
        ObjectNode secret = Json.resource("v1", "Secret").put("immutable", true);
        Names.setOwner(secret, job, Names.secret(job, status));
        secret.putObject("stringData")
                .put(SidecarContainer.SECRET_KEY, HexFormat.of().formatHex(randomBytes));
        return secret;
    }

    /**
     * Allows all traffic among the job's pods, since UCX and NCCL pick any port, and the chart's clients to the HTTP port.
     */
    public static ObjectNode networkPolicy(StoredJob job, Settings settings) {
        ObjectNode selector = Json.newObject();
        selector.putObject("matchLabels").put(Names.JOB_UID, job.uid());
        ObjectNode policy = Json.resource("networking.k8s.io/v1", "NetworkPolicy");
        Names.setOwner(policy, job, Names.unique(job, ""));
        ObjectNode spec = policy.putObject("spec").set("podSelector", selector);
        spec.putArray("policyTypes").add("Ingress");
        ArrayNode ingress = spec.putArray("ingress");
        ingress.addObject().putArray("from").addObject().set("podSelector", selector);
        JsonNode clients = Json.parse(settings.httpClients());
        // An empty list would allow everyone.
        if (!clients.isEmpty()) {
            ingress.addObject()
                    .<ObjectNode>set("from", clients)
                    .putArray("ports")
                    .addObject()
                    .put("protocol", "TCP")
                    .put("port", Ports.DEFAULT.http());
        }
        return policy;
    }

    /** Holds the ranks' calls and stacks from the job's latest failure. */
    public static ObjectNode failureRecord(StoredJob job, byte[] record) {
        ObjectNode map = Json.resource("v1", "ConfigMap");
        Names.setOwner(map, job, FailureRecord.configMap(job.name(), job.uid()));
        map.putObject("binaryData").put(FailureRecord.KEY, Base64.getEncoder().encodeToString(record));
        return map;
    }
}
