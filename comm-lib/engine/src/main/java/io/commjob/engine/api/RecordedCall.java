package io.commjob.engine.api;

/**
 * One of a rank's recent calls.
 *
 * @param name such as "allreduce #7 on world"
 * @param durationNs so far, if it is pending
 */
public record RecordedCall(String name, long bytes, long startEpochMicros, long durationNs, Outcome outcome) {
    /** Whether and how a call has ended. */
    public enum Outcome {
        PENDING,
        COMPLETED,
        FAILED
    }
}
