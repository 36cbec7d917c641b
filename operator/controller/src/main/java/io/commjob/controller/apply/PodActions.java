package io.commjob.controller.apply;

import static java.util.Objects.requireNonNull;

import io.commjob.control.settings.Order;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Decision;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Objects;
import java.util.stream.Stream;

/** Applies a decision to the existing pods. It skips each write whose result a pod already has. */
public final class PodActions {
    private final ApiWriter api;

    public PodActions(ApiWriter api) {
        this.api = api;
    }

    public void apply(ObservedJob job, Decision decision) {
        Phase phase = requireNonNull(decision.status().phase());
        if (phase.terminal() || phase == Phase.SUSPENDED) {
            annotate(
                    job.pods().values().stream()
                            .filter(pod -> pod.getMetadata().getLabels().containsKey(GangScheduling.KUEUE_GROUP)),
                    GangScheduling.KUEUE_RETRIABLE,
                    "false");
        }
        if (decision.order() != null) {
            annotate(
                    decision.recipients().stream().map(job::pod),
                    Order.ANNOTATION,
                    order(job, decision.order(), decision.status()).text());
        }
        ApiWriter.forEach(decision.delete().stream().map(job::pod).toList(), api::delete);
        ApiWriter.forEach(
                decision.stop().stream()
                        .map(job::pod)
                        .filter(pod -> !Objects.equals(pod.getSpec().getActiveDeadlineSeconds(), 1L))
                        .toList(),
                api::stop);
    }

    private void annotate(Stream<Pod> pods, String key, String value) {
        ApiWriter.forEach(
                pods.filter(pod ->
                                !value.equals(pod.getMetadata().getAnnotations().get(key)))
                        .toList(),
                pod -> api.annotate(pod, key, value));
    }

    private static Order order(ObservedJob job, Decision.Command command, CommJobStatus status) {
        return switch (command) {
            case Decision.Run run ->
                new Order.Run(
                        run.attempt(),
                        run.coordinator().address(),
                        HostPorts.of(job.plan().pod(0), status.assigned()).control());
            case Decision.Finish _ -> new Order.Finish();
        };
    }
}
