package io.commjob.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.crds.CommJob;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** The labels, annotations and names that the operator gives to what it creates. */
final class Names {
    static final String JOB_NAME = "commjob.io/job-name";
    static final String JOB_UID = "commjob.io/job-uid";
    static final String ROLE = "commjob.io/role";
    static final String ROLE_INDEX = "commjob.io/role-index";
    static final String POD_INDEX = "commjob.io/pod-index";
    static final String COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index";

    static final String CREATED_FOR_ATTEMPT = "commjob.io/created-for-attempt";
    static final String APP_CONTAINER = "commjob.io/app-container";
    static final String TEMPLATE_HASH = "commjob.io/template-hash";

    static final String SIDECAR = "commjob";
    static final String HTTP_PORT = "commjob-http";

    private Names() {}

    /** A name that no other job, earlier or later, can have, so that the object's owner need never be looked up. */
    static String unique(StoredJob job, String salt) {
        return job.name().substring(0, Math.min(job.name().length(), 52)) + "-" + hash(job.uid() + salt);
    }

    static String secret(StoredJob job) {
        return unique(job, "");
    }

    /** Labels the object as the job's, and has it deleted with the job. */
    static void own(ObjectNode object, StoredJob job, String name) {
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
