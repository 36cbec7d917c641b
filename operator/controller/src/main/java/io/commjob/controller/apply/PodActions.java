package io.commjob.controller.apply;

import static java.util.Objects.requireNonNull;

import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.PodState;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Applies a decision to the existing pods. It skips each write whose result a pod already has. */
public record PodActions(ApiWriter api) {
    /** Orders are written in rounds, so that a large job's status stays current. Each write triggers the next round. */
    private static final int MAX_ORDERS_PER_ROUND = 500;

    public void apply(ObservedJob job, Decision decision) {
        leaveQueues(job, decision.status());
        sendOrders(job, decision);
        ApiWriter.forEach(decision.delete().stream().map(job::pod), api::delete);
        ApiWriter.forEach(decision.stop().stream().map(job::pod).filter(pod -> !isStopped(pod)), api::stop);
    }

    /** Lets Kueue free the quota and the finalizers of these pods' groups. */
    public void releaseFromKueue(Stream<Pod> pods) {
        ApiWriter.forEach(
                pods.filter(pod -> pod.getMetadata().getLabels().containsKey(GangScheduling.KUEUE_GROUP)
                        && !has(pod, GangScheduling.KUEUE_RETRIABLE, "false")),
                pod -> api.annotate(pod, Map.of(GangScheduling.KUEUE_RETRIABLE, "false")));
    }

    private void leaveQueues(ObservedJob job, CommJobStatus status) {
        Phase phase = requireNonNull(status.phase());
        boolean inactive = phase.terminal() || phase == Phase.SUSPENDED;
        GangScheduling gang = new GangScheduling(job.stored(), job.plan(), status);
        releaseFromKueue(job.pods().values().stream().filter(pod -> inactive || gang.isSuperseded(pod)));
        CommJobStatus before = job.stored().getStatus();
        if (inactive && before != null && before.phase() != phase) {
            gang.volcanoPodGroup().ifPresent(group -> api.deleteByName("podgroups", group));
        }
    }

    private void sendOrders(ObservedJob job, Decision decision) {
        PodState coordinator = decision.coordinator();
        int port = HostPorts.of(
                        job.plan().pod(coordinator == null ? 0 : coordinator.index()),
                        decision.status().assigned())
                .control();
        String finish = new Order.Finish().text();
        ApiWriter.forEach(
                decision.finished().stream().map(job::pod).filter(pod -> !has(pod, Order.ANNOTATION, finish)),
                pod -> api.annotate(pod, Map.of(Order.ANNOTATION, finish)));
        Function<PodState, String> order = pod -> decision.orderFor(pod, port).text();
        List<PodState> outdated = decision.recipients().stream()
                .filter(pod -> !has(job.pod(pod), Order.ANNOTATION, order.apply(pod)))
                .limit(MAX_ORDERS_PER_ROUND)
                .toList();
        // Pod 0 first, which passes the order on to the pods that it is still connected to, unless their orders differ.
        outdated.stream()
                .filter(pod -> pod.index() == 0)
                .forEach(first -> api.annotate(
                        job.pod(first),
                        Map.of(
                                Order.ANNOTATION,
                                order.apply(first),
                                Relay.ANNOTATION,
                                job.plan().isFlexible() ? "" : relay(decision, port))));
        ApiWriter.forEach(
                outdated.stream().filter(pod -> pod.index() > 0),
                pod -> api.annotate(job.pod(pod), Map.of(Order.ANNOTATION, order.apply(pod))));
    }

    private static String relay(Decision decision, int port) {
        Set<Integer> replaced = decision.recipients().stream()
                .filter(pod -> decision.coordinator() != null
                        && pod.attempt() == decision.status().attempt())
                .map(PodState::index)
                .collect(Collectors.toSet());
        return replaced.size() > Relay.MAX_REPLACED || replaced.contains(0)
                ? ""
                : new Relay(decision.order(port), replaced).text();
    }

    private static boolean has(Pod pod, String annotation, String value) {
        return value.equals(pod.getMetadata().getAnnotations().get(annotation));
    }

    private static boolean isStopped(Pod pod) {
        return Objects.equals(pod.getSpec().getActiveDeadlineSeconds(), 1L);
    }
}
