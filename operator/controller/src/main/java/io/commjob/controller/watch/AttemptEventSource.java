package io.commjob.controller.watch;

import io.commjob.control.status.HttpApi;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Members;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.Report;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The event source that reconciles a job whenever its sidecars' report changes. */
public final class AttemptEventSource extends AbstractEventSource<Report, StoredJob> {
    private final Map<ResourceID, AttemptWatch> watches = new ConcurrentHashMap<>();
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .executor(Executors.newVirtualThreadPerTaskExecutor())
            .build();

    public AttemptEventSource() {
        super(Report.class);
    }

    /** Watches the job's attempt if it has been ordered to run, and otherwise stops watching. */
    public Optional<AttemptWatch> watch(ResourceID id, ObservedJob job, @Nullable CommJobStatus status) {
        AttemptWatch current = watches.get(id);
        if (status == null || (status.phase() != Phase.STARTING && status.phase() != Phase.RUNNING)) {
            forget(id);
            return Optional.empty();
        }
        if (current != null
                && current.target().jobUid().equals(job.stored().uid())
                && current.target().attempt() == status.attempt()) {
            return Optional.of(current);
        }
        forget(id);
        return target(job, status).map(target -> {
            AttemptWatch watch =
                    new AttemptWatch(http, target, () -> getEventHandler().handleEvent(new Event(id)));
            watches.put(id, watch);
            watch.start();
            return watch;
        });
    }

    public void forget(ResourceID id) {
        AttemptWatch watch = watches.remove(id);
        if (watch != null) {
            watch.close();
        }
    }

    private static Optional<AttemptWatch.Target> target(ObservedJob job, CommJobStatus status) {
        List<Integer> members = Members.of(job.plan(), status);
        Set<Integer> indexes = Set.copyOf(members);
        List<PodState> reachable = job.states().stream()
                .filter(pod -> !pod.address().isEmpty() && indexes.contains(pod.index()))
                .toList();
        Function<PodState, InetSocketAddress> address = pod -> InetSocketAddress.createUnresolved(
                pod.address(),
                HostPorts.of(job.plan().pod(pod.index()), status.assigned()).http());
        return reachable.stream()
                .filter(pod -> pod.index() == members.getFirst())
                .max(Comparator.comparingInt(PodState::attempt))
                .map(coordinator -> {
                    // Prefer a pod on another node, which survives the loss of the coordinator's node.
                    Optional<PodState> backup = reachable.stream()
                            .filter(pod -> pod.index() != coordinator.index() && pod.deletionTimestamp() == null)
                            .min(Comparator.comparing(pod -> pod.node().equals(coordinator.node())));
                    return new AttemptWatch.Target(
                            job.stored().uid(),
                            status.attempt(),
                            coordinator.name(),
                            job.pod(coordinator)
                                    .getMetadata()
                                    .getAnnotations()
                                    .getOrDefault(HttpApi.TOKEN_ANNOTATION, ""),
                            address.apply(coordinator),
                            backup.map(address).orElse(null),
                            reachable.stream().collect(Collectors.toMap(PodState::name, address)));
                });
    }

    @Override
    public Set<Report> getSecondaryResources(StoredJob job) {
        return Optional.ofNullable(watches.get(ResourceID.fromResource(job)))
                .map(AttemptWatch::report)
                .map(Set::of)
                .orElse(Set.of());
    }

    @Override
    public void stop() {
        super.stop();
        watches.keySet().forEach(this::forget);
    }
}
