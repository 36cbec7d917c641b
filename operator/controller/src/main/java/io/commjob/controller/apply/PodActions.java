package io.commjob.controller.apply;

import static java.util.Objects.requireNonNull;

import io.commjob.control.settings.Order;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Decision;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Objects;
import java.util.stream.Stream;

/** Applies a decision to the existing pods. It skips each write whose result a pod already has. */
public record PodActions(ApiWriter api) {
    public void apply(ObservedJob job, Decision decision) {
        Phase phase = requireNonNull(decision.status().phase());
        if (phase.terminal() || phase == Phase.SUSPENDED) {
            annotate(
                    job.pods().values().stream()
                            .filter(pod -> pod.getMetadata().getLabels().containsKey(GangScheduling.KUEUE_GROUP)),
                    GangScheduling.KUEUE_RETRIABLE,
                    "false");
        }
        int controlPort =
                HostPorts.of(job.plan().pod(0), decision.status().assigned()).control();
        String order = decision.order(controlPort).text();
        annotate(decision.recipients().stream().map(job::pod), Order.ANNOTATION, order);
        ApiWriter.forEach(decision.delete().stream().map(job::pod), api::delete);
        ApiWriter.forEach(decision.stop().stream().map(job::pod).filter(pod -> !isStopped(pod)), api::stop);
    }

    private void annotate(Stream<Pod> pods, String key, String value) {
        Stream<Pod> outdated = pods.filter(
                pod -> !value.equals(pod.getMetadata().getAnnotations().get(key)));
        ApiWriter.forEach(outdated, pod -> api.annotate(pod, key, value));
    }

    private static boolean isStopped(Pod pod) {
        return Objects.equals(pod.getSpec().getActiveDeadlineSeconds(), 1L);
    }
}
