package io.commjob.lifecycle;

import org.jspecify.annotations.Nullable;

/** Why an attempt ended early, and what the job does about it. */
record AttemptFailure(
        String reason,
        String message,
        String stderr,
        String pod,
        @Nullable Integer rank,
        @Nullable Integer exitCode,
        Action action) {

    /** As in a Job's pod failure policy: restart without counting, restart and count, or fail. */
    enum Action {
        IGNORE,
        COUNT,
        FAIL_JOB
    }

    static AttemptFailure ofPod(Reason reason, String pod, String how, @Nullable Integer exitCode, Action action) {
        return new AttemptFailure(reason.text(), "pod " + pod + " " + how, "", pod, null, exitCode, action);
    }
}
