package io.commjob.controller.observe;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.Reason;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Explains a pod that has a node but no sandbox. A missing Secret volume or network shows only in the pod's Events. */
public final class SandboxEvents {
    public static final Duration READ_INTERVAL = Duration.ofSeconds(10);

    private static final Map<String, Reason> REASONS = Map.of(
            "FailedMount", Reason.VOLUME_MOUNT_FAILED,
            "FailedAttachVolume", Reason.VOLUME_MOUNT_FAILED,
            "FailedCreatePodSandBox", Reason.SANDBOX_FAILED);

    private final KubernetesClient client;
    private @Nullable Obstacle obstacle;
    private Instant nextRead = Instant.MIN;

    public SandboxEvents(KubernetesClient client) {
        this.client = client;
    }

    public @Nullable Obstacle obstacle() {
        return obstacle;
    }

    /** Updates the obstacle, reading Events at most once a period. Returns whether any pod is without a sandbox. */
    public boolean check(Collection<Pod> pods, Instant now) {
        NavigableMap<Instant, Pod> waiting = new TreeMap<>();
        pods.forEach(
                pod -> new PodObserver(pod).withoutSandboxSince().ifPresent(since -> waiting.putIfAbsent(since, pod)));
        Map.Entry<Instant, Pod> oldest = waiting.firstEntry();
        if (oldest == null || !now.isAfter(oldest.getKey().plus(READ_INTERVAL.dividedBy(2)))) {
            obstacle = null;
        } else if (!now.isBefore(nextRead)) {
            obstacle = latestWarning(oldest.getValue().getMetadata()).orElse(null);
            nextRead = now.plus(READ_INTERVAL);
        }
        return !waiting.isEmpty();
    }

    private Optional<Obstacle> latestWarning(ObjectMeta pod) {
        return client
                .v1()
                .events()
                .inNamespace(pod.getNamespace())
                .withField("involvedObject.uid", pod.getUid())
                .list()
                .getItems()
                .stream()
                .filter(event -> event.getReason() != null && REASONS.containsKey(event.getReason()))
                .max(Comparator.comparing((Event event) -> requireNonNullElse(event.getLastTimestamp(), "")))
                .map(event -> new Obstacle(
                        requireNonNull(REASONS.get(event.getReason())),
                        "pod " + pod.getName() + " cannot start: " + event.getMessage()));
    }
}
