package io.commjob.sidecar.pod;

import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.Loop;
import io.commjob.sidecar.support.StatusBoard;

/** The parts of a sidecar that outlast an attempt. */
record Context(
        SidecarSettings settings,
        PodIdentity identity,
        JobSecret secret,
        Loop loop,
        StatusBoard board,
        Journal journal,
        LauncherLink launcher) {

    /** Such as "pod train-worker-2 (node n3, ranks 4-7)". */
    String pod() {
        return MessageFormat.pod(
                identity.name(),
                identity.node(),
                settings.shape().firstRank(),
                settings.shape().ranks());
    }

    /** A fault of this pod. */
    Cause own(Cause.Kind kind, String message) {
        return Cause.ofPod(kind, message, settings.shape().index(), identity.name());
    }

    /** Leaves word that is true if this process dies before it writes anything else. */
    void noteJoined(int attempt) {
        Cause death = own(Cause.Kind.SIDECAR_LOST, "the sidecar of " + pod() + " died");
        journal.write(AttemptStatus.of(settings.job(), attempt, State.FAILED, death));
    }

    /** Serves this pod's view of the attempt, unless it holds the coordinator, which has the better one. */
    void publish(AttemptStatus status) {
        if (settings.shape().index() > 0) {
            board.publish(status);
        }
    }
}
