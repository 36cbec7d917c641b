package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonValue;

/** A job's phase. */
public enum Phase {
    /** Its pods are being created, placed and started. */
    PENDING("Pending"),
    /** Every pod is up and has the order to run the attempt; the sidecars are in rendezvous. */
    STARTING("Starting"),
    RUNNING("Running"),
    /** An attempt has ended, and the next waits for its back-off or for replacement pods. */
    RESTARTING("Restarting"),
    SUSPENDED("Suspended"),
    SUCCEEDED("Succeeded"),
    FAILED("Failed");

    private final String text;

    Phase(String text) {
        this.text = text;
    }

    /** The name that users see. */
    @JsonValue
    public String text() {
        return text;
    }

    public boolean terminal() {
        return this == SUCCEEDED || this == FAILED;
    }
}
