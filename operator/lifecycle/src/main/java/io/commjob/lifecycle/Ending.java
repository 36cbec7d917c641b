package io.commjob.lifecycle;

import org.jspecify.annotations.Nullable;

/** Why an attempt ended early, and what that costs the job. */
record Ending(
        String reason,
        String message,
        String stderr,
        String pod,
        @Nullable Integer rank,
        @Nullable Integer exitCode,
        Cost cost) {

    enum Cost {
        FREE,
        ONE_RESTART,
        THE_JOB
    }

    static Ending ofPod(Reason reason, String pod, String how, @Nullable Integer exitCode, Cost cost) {
        return new Ending(reason.text(), "pod " + pod + " " + how, "", pod, null, exitCode, cost);
    }
}
