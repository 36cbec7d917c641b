package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonProperty;

/** Where a job stands. */
public enum Phase {
    /** Its pods are being created, placed and started. */
    @JsonProperty("Pending")
    PENDING("Pending"),
    /** Every pod is up and has been told to run the attempt; the sidecars are meeting. */
    @JsonProperty("Starting")
    STARTING("Starting"),
    @JsonProperty("Running")
    RUNNING("Running"),
    /** An attempt has ended, and the next waits for its back-off or for replacement pods. */
    @JsonProperty("Restarting")
    RESTARTING("Restarting"),
    @JsonProperty("Suspended")
    SUSPENDED("Suspended"),
    @JsonProperty("Succeeded")
    SUCCEEDED("Succeeded"),
    @JsonProperty("Failed")
    FAILED("Failed");

    private final String text;

    Phase(String text) {
        this.text = text;
    }

    /** The name that users see. */
    public String text() {
        return text;
    }

    public boolean terminal() {
        return this == SUCCEEDED || this == FAILED;
    }
}
