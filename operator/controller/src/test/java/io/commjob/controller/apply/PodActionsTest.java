package io.commjob.controller.apply;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.Relay;
import io.commjob.controller.TestOperator;
import io.commjob.controller.build.PodFactory;
import io.commjob.controller.build.Surroundings;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.Report;
import io.commjob.lifecycle.Snapshot;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PodActionsTest {
    @AutoClose
    private final TestOperator operator = new TestOperator();

    private final Settings settings = new SmallRyeConfigBuilder()
            .withMapping(Settings.class)
            .withDefaultValue("operator.sidecar-image", "sidecar")
            .build()
            .getConfigMapping(Settings.class);
    private final StoredJob job = operator.create(StoredJob.class, """
            metadata: {name: j, namespace: a}
            spec: {roles: [{name: w, pods: 2, template: {spec: {containers: [{name: app, command: [run]}]}}}]}
            """);
    private CommJobStatus status;

    @Test
    void ordersThePodsToRunOnceAllAreUpAndToFinishAfterTheJobEnds() {
        reconcile(null);
        status = status.withAssigned(new CommJobStatus.Assignment("sidecar", null));

        startPod(0);
        reconcile(null);
        assertThat(orders()).containsExactly("");

        startPod(1);
        reconcile(null);
        String run = "run 0 10.0.0.1:" + Ports.DEFAULT.control();
        assertThat(orders()).containsExactly(run, run);

        reconcile(Report.of(0, Report.State.SUCCEEDED, Instant.now(), ""));
        assertThat(orders()).containsExactly("finish", "finish");
        assertThat(pods())
                .map(pod -> pod.getMetadata().getAnnotations().get(Relay.ANNOTATION))
                .containsExactlyInAnyOrder("finish", null);
    }

    private void startPod(int index) {
        var pod = new PodFactory(
                        settings, job, status, new Surroundings(List.of(), _ -> JsonNodeFactory.instance.missingNode()))
                .build(job.plan().pod(index));
        pod.putObject("status")
                .put("podIP", "10.0.0." + (index + 1))
                .putArray("containerStatuses")
                .addObject()
                .put("name", "app")
                .putObject("state")
                .putObject("running");
        operator.create(Pod.class, pod.toString());
    }

    private void reconcile(Report report) {
        ObservedJob observed = ObservedJob.of(job, job.plan(), status == null ? null : status.assigned(), pods());
        Decision decision =
                Lifecycle.decide(new Snapshot(job.plan(), 1, status, observed.states(), report, null), Instant.now());
        status = decision.status();
        new PodActions(new ApiWriter(operator.client, settings)).apply(observed, decision);
    }

    private List<Pod> pods() {
        return operator.client.pods().inNamespace("a").list().getItems();
    }

    private List<String> orders() {
        return pods().stream()
                .map(pod -> pod.getMetadata().getAnnotations().getOrDefault(Order.ANNOTATION, ""))
                .toList();
    }
}
