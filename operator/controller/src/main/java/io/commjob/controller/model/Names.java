package io.commjob.controller.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.crds.CommJob;
import io.commjob.crds.CommJobStatus;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The labels, annotations and names that the operator gives to what it creates. */
public final class Names {
    static final String JOB_NAME = "commjob.io/job-name";
    public static final String JOB_UID = "commjob.io/job-uid";
    public static final String ROLE = "commjob.io/role";
    public static final String ROLE_INDEX = "commjob.io/role-index";
    public static final String POD_INDEX = "commjob.io/pod-index";
    public static final String COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";

    public static final String CREATED_FOR_ATTEMPT = "commjob.io/created-for-attempt";
    public static final String APP_CONTAINER = "commjob.io/app-container";
    public static final String TEMPLATE_HASH = "commjob.io/template-hash";
    public static final String KUEUE_PREFIX = "kueue.x-k8s.io/";

    public static final String SETTINGS_HASH = "commjob.io/settings-hash";

    /** The container that keeps a pod alive after an app without a launcher has exited. */
    public static final String HOLDER = "commjob-hold";

    public static final String SIDECAR = "commjob";
    public static final String HTTP_PORT = "commjob-http";

    private Names() {}

    /** A name derived from the job's UID. No other job can have it, so the object's owner need not be checked. */
    public static String unique(StoredJob job, String salt) {
        return job.name().substring(0, Math.min(job.name().length(), 52)) + "-" + hash(job.uid() + salt);
    }

    /** A Secret that replaces a lost one has a new name, since a kubelet keeps serving its copy of the old one. */
    public static String secret(StoredJob job, CommJobStatus status) {
        Integer renewedAt = status.assigned() == null ? null : status.assigned().minPodAttempt();
        return unique(job, renewedAt == null ? "" : "secret " + renewedAt);
    }

    /** Names and labels the object, and makes the job its owner, so that it is deleted with the job. */
    public static void setOwner(ObjectNode object, StoredJob job, String name) {
        ObjectNode metadata = Json.object(object, "metadata").put("name", name).put("namespace", job.namespace());
        Json.object(metadata, "labels").put(JOB_NAME, job.name()).put(JOB_UID, job.uid());
        metadata.putArray("ownerReferences")
                .addObject()
                .put("apiVersion", CommJob.API_VERSION)
                .put("kind", CommJob.KIND)
                .put("name", job.name())
                .put("uid", job.uid())
                .put("controller", true)
                .put("blockOwnerDeletion", true);
    }

    static String hash(String text) {
        try {
            return HexFormat.of()
                    .formatHex(
                            MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)), 0, 5);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
