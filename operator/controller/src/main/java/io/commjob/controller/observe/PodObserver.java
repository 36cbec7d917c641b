package io.commjob.controller.observe;

import static java.util.Objects.requireNonNullElse;

import io.commjob.controller.model.Names;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.Reason;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates a pod's status into a {@link PodState}. */
public final class PodObserver {
    private static final Set<String> PULL_FAILURES =
            Set.of("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull");
    private static final Set<String> CONFIG_FAILURES =
            Set.of("CreateContainerConfigError", "CreateContainerError", "RunContainerError");

    private final ObjectMeta metadata;
    private final PodStatus status;
    private final String appName;
    private final String node;

    public PodObserver(Pod pod) {
        this.metadata = pod.getMetadata();
        this.node =
                pod.getSpec() == null ? "" : requireNonNullElse(pod.getSpec().getNodeName(), "");
        this.status = requireNonNullElse(pod.getStatus(), new PodStatus());
        this.appName = metadata.getAnnotations().getOrDefault(Names.APP_CONTAINER, "");
    }

    /** An outdated pod was built from settings that have changed since. */
    PodState state(boolean outdated) {
        // By name, since webhooks reorder containers.
        ContainerState app = status.getContainerStatuses().stream()
                .filter(container -> container.getName().equals(appName))
                .map(PodObserver::stateOf)
                .findFirst()
                .orElseGet(ContainerState::new);
        PodState.End end = end(app.getTerminated());
        Instant deletionTimestamp =
                metadata.getDeletionTimestamp() == null ? null : Instant.parse(metadata.getDeletionTimestamp());
        // The condition alone is not enough: the eviction that set it may have been cancelled.
        String disruption = deletionTimestamp != null || end != null ? disruption() : null;
        if (outdated) {
            disruption = "was created from an earlier template";
        }
        return new PodState(
                number(metadata.getLabels().get(Names.POD_INDEX)),
                metadata.getName(),
                number(metadata.getAnnotations().get(Names.CREATED_FOR_ATTEMPT)),
                requireNonNullElse(status.getPodIP(), ""),
                app.getRunning() != null || app.getTerminated() != null,
                end,
                deletionTimestamp,
                disruption,
                nodeLost(),
                !finished()
                        && status.getContainerStatuses().stream()
                                .anyMatch(c -> !c.getName().equals(appName)
                                        && !c.getName().equals(Names.HOLDER)
                                        && stateOf(c).getTerminated() == null),
                obstacle(),
                status.getInitContainerStatuses().stream()
                        .anyMatch(c ->
                                c.getName().equals(Names.SIDECAR) && stateOf(c).getRunning() != null),
                node,
                status.getContainerStatuses().stream()
                        .anyMatch(c -> c.getName().equals(appName) && Boolean.TRUE.equals(c.getReady())));
    }

    /** Since when the pod has been scheduled but lacks its volumes or network. Only its Events say why. */
    Optional<Instant> withoutSandboxSince() {
        boolean noSandbox = !finished() && metadata.getDeletionTimestamp() == null && status.getPodIP() == null;
        boolean notReadyToStart =
                condition("PodReadyToStartContainers", "False").isPresent() && !finished();
        return condition("PodScheduled", "True")
                .filter(_ -> noSandbox || notReadyToStart)
                .map(scheduled -> time(scheduled.getLastTransitionTime()));
    }

    public boolean finished() {
        return "Failed".equals(status.getPhase()) || "Succeeded".equals(status.getPhase());
    }

    private PodState.@Nullable End end(@Nullable ContainerStateTerminated app) {
        if (app != null && status.getReason() == null) {
            return new PodState.End(app.getExitCode(), describeExit(app), time(app.getFinishedAt()));
        }
        if (app == null && !finished()) {
            return null;
        }
        Instant time = time(app == null ? null : app.getFinishedAt());
        if (status.getReason() != null) {
            return new PodState.End(
                    app == null ? null : app.getExitCode(),
                    "was ended by its node (" + status.getReason() + ")" + detail(status.getMessage()),
                    time);
        }
        for (ContainerStatus init : status.getInitContainerStatuses()) {
            ContainerStateTerminated ended = stateOf(init).getTerminated();
            if (ended != null && ended.getExitCode() != 0 && !init.getName().equals(Names.SIDECAR)) {
                return new PodState.End(
                        ended.getExitCode(),
                        "failed in its init container " + init.getName() + ", which " + describeExit(ended),
                        time);
            }
        }
        return new PodState.End(null, "ended before its app started", time);
    }

    private static String describeExit(ContainerStateTerminated ended) {
        return "OOMKilled".equals(ended.getReason())
                ? "was killed for exceeding its memory limit (OOMKilled)"
                : "exited with code " + ended.getExitCode() + detail(ended.getMessage());
    }

    private @Nullable String disruption() {
        return condition("DisruptionTarget", "True")
                .map(c -> "was evicted (" + c.getReason() + ")" + detail(c.getMessage()))
                .orElse(null);
    }

    // The node controller marks a silent node's pods as not ready, and leaves the rest of their status alone. The
    // kubelet itself always gives a reason.
    private boolean nodeLost() {
        return condition("Ready", "False")
                        .filter(ready ->
                                ready.getReason() == null || ready.getReason().equals("NodeNotReady"))
                        .isPresent()
                || "Unknown".equals(status.getPhase());
    }

    private @Nullable Obstacle obstacle() {
        String name = "pod " + metadata.getName();
        Optional<PodCondition> unscheduled = condition("PodScheduled", "False");
        if (unscheduled.isPresent()) {
            return "SchedulingGated".equals(unscheduled.get().getReason())
                    ? new Obstacle(
                            Reason.SCHEDULING_GATED,
                            name + " waits for its scheduling gates to be removed, for example by a queue")
                    : new Obstacle(
                            Reason.UNSCHEDULABLE,
                            name + " cannot be scheduled"
                                    + detail(unscheduled.get().getMessage()));
        }
        for (ContainerStatus container : Stream.concat(
                        status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
                .toList()) {
            ContainerStateWaiting waiting = stateOf(container).getWaiting();
            String why = waiting == null ? "" : requireNonNullElse(waiting.getReason(), "");
            if (waiting != null && PULL_FAILURES.contains(why)) {
                return new Obstacle(
                        Reason.IMAGE_PULL_FAILED,
                        name + " cannot pull " + container.getImage() + detail(waiting.getMessage()));
            }
            if (waiting != null && CONFIG_FAILURES.contains(why)) {
                return new Obstacle(
                        Reason.CONTAINER_CONFIG_ERROR,
                        name + " cannot start its container " + container.getName() + detail(waiting.getMessage()));
            }
            ContainerStateTerminated last = lastCrash(container);
            if (last != null) {
                return new Obstacle(
                        Reason.SIDECAR_FAILING,
                        "the sidecar " + container.getName() + " of " + name + " " + describeExit(last));
            }
        }
        return null;
    }

    /** The last exit of a native sidecar that is not running. Other containers never restart in these pods. */
    private static @Nullable ContainerStateTerminated lastCrash(ContainerStatus container) {
        boolean restarts =
                container.getName().equals(Names.SIDECAR) || requireNonNullElse(container.getRestartCount(), 0) > 0;
        if (!restarts || Boolean.TRUE.equals(container.getStarted())) {
            return null;
        }
        ContainerStateTerminated current = stateOf(container).getTerminated();
        return current != null || container.getLastState() == null
                ? current
                : container.getLastState().getTerminated();
    }

    private Optional<PodCondition> condition(String type, String value) {
        return status.getConditions().stream()
                .filter(c -> type.equals(c.getType()) && value.equals(c.getStatus()))
                .findFirst();
    }

    private static ContainerState stateOf(ContainerStatus container) {
        return requireNonNullElse(container.getState(), new ContainerState());
    }

    private static String detail(@Nullable String message) {
        return message == null || message.isBlank() ? "" : ": " + message.strip();
    }

    /** A missing time is taken as now. */
    private static Instant time(@Nullable String text) {
        return text == null ? Instant.now() : Instant.parse(text);
    }

    /** -1 if someone has edited the label, which makes the pod a leftover. */
    private static int number(@Nullable String text) {
        return text != null && text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : -1;
    }
}
