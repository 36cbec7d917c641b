package io.commjob.engine.api;

/**
 * One of a rank's recent calls.
 *
 * @param name such as "allreduce #7 on world"
 * @param durationNs so far, if it is pending
 */
public record RecordedCall(String name, long bytes, long startEpochMicros, long durationNs, Outcome outcome) {
    /** How a call stands. */
    public enum Outcome {
        PENDING,
        COMPLETED,
        FAILED
    }
}
