package io.commjob.controller.model;

import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.CommJobStatus;
import io.commjob.crds.CommJobStatus.Assignment;
import io.commjob.crds.CommJobStatus.SidecarOptions;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Reason;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Fixes the chart's settings for a job, so that a replacement pod matches the others after an upgrade. */
public final class Assignments {
    /** Waits that other settings of the chart could end. */
    private static final Set<String> BLOCKED = Stream.of(
                    Reason.IMAGE_PULL_FAILED,
                    Reason.SIDECAR_FAILING,
                    Reason.CONTAINER_CONFIG_ERROR,
                    Reason.ADMISSION_REFUSED,
                    Reason.QUOTA_EXCEEDED,
                    Reason.UNSCHEDULABLE)
            .map(Reason::text)
            .collect(Collectors.toSet());

    private Assignments() {}

    public static Assignment first(Settings settings) {
        return new Assignment(settings.sidecarImage(), null, options(settings), true, null);
    }

    /** Release 0.1.0 recorded only the image. */
    public static SidecarOptions optionsOf(Assignment assigned, Settings settings) {
        return requireNonNullElse(assigned.sidecar(), options(settings));
    }

    /** The recorded status, with the changes to its assignment that are due before the next decision. */
    public static CommJobStatus review(CommJobStatus status, long generation, Settings settings) {
        Assignment old = status.assigned();
        if (old == null || status.phase() == null || status.phase().terminal()) {
            return status;
        }
        boolean started = status.phase() == Phase.STARTING || status.phase() == Phase.RUNNING;
        boolean neverRan =
                !started && (old.sidecar() == null ? status.attempt() == 0 : Boolean.TRUE.equals(old.provisional()));
        boolean renew = neverRan && BLOCKED.contains(String.valueOf(status.reason()));
        // Without options there is no settings hash, which alone shows an edit of the job's own fields.
        boolean edited = !started && status.observedGeneration() != generation;
        SidecarOptions options = renew ? options(settings) : edited ? optionsOf(old, settings) : old.sidecar();
        return status.withAssigned(new Assignment(
                renew ? settings.sidecarImage() : old.sidecarImage(),
                old.firstHostPort(),
                options,
                (neverRan && options != null) ? Boolean.TRUE : null,
                old.minPodAttempt()));
    }

    public static Assignment withHostPort(Assignment old, int first) {
        return new Assignment(old.sidecarImage(), first, old.sidecar(), old.provisional(), old.minPodAttempt());
    }

    /** The pods that exist keep the old secret, so they could not meet any that is created later. */
    public static CommJobStatus withNewSecret(CommJobStatus status) {
        Assignment old = status.assigned();
        return old == null
                ? status
                : status.withAssigned(new Assignment(
                        old.sidecarImage(),
                        old.firstHostPort(),
                        old.sidecar(),
                        old.provisional(),
                        status.attempt() + 1));
    }

    private static SidecarOptions options(Settings settings) {
        return new SidecarOptions(
                settings.sidecarPullPolicy(),
                settings.sidecarPullSecrets().orElse(List.of()),
                settings.sidecarCpuRequest(),
                settings.sidecarCpuLimit(),
                settings.sidecarMemory());
    }
}
