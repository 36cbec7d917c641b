package io.commjob.controller.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.Reason;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import org.junit.jupiter.api.Test;

/** Statuses that the test cluster cannot be made to give. */
class PodObserverTest {
    private static PodState observe(String status) {
        Pod pod = new KubernetesSerialization().unmarshal("""
                apiVersion: v1
                kind: Pod
                metadata:
                  name: j-w-0
                  labels: {commjob.io/role: w, commjob.io/pod-index: "0"}
                  annotations: {commjob.io/app-container: app, commjob.io/template-hash: h, commjob.io/created-for-attempt: "0"}
                status: {%s}
                """.formatted(status), Pod.class);
        return new PodObserver(pod).state(false);
    }

    @Test
    void findsTheAppBehindAWebhooksContainer() {
        PodState pod = observe(
                "containerStatuses: [{name: proxy, state: {running: {}}}, {name: app, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]");

        assertThat(pod.end())
                .isNotNull()
                .extracting(PodState.End::how)
                .asString()
                .contains("memory limit");
        assertThat(pod.helpersRunning()).isTrue();
    }

    @Test
    void aCancelledEvictionIsNotADisruption() {
        String condition = "conditions: [{type: DisruptionTarget, status: 'True', reason: TerminationByKubelet}]";

        assertThat(observe(condition + ", phase: Running").disruption()).isNull();
        assertThat(observe(condition + ", phase: Failed, reason: Evicted").disruption())
                .contains("TerminationByKubelet");
    }

    @Test
    void aFailingProbeIsNotALostNode() {
        assertThat(observe("conditions: [{type: Ready, status: 'False', reason: ContainersNotReady}]")
                        .nodeLost())
                .isFalse();
        assertThat(observe("conditions: [{type: Ready, status: 'False'}]").nodeLost())
                .isTrue();
    }

    @Test
    void reportsTheLastExitOfACrashingSidecar() {
        PodState pod = observe(
                "initContainerStatuses: [{name: commjob, started: false, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 2, message: no UCX}}}]");

        assertThat(pod.obstacle())
                .isEqualTo(new Obstacle(
                        Reason.SIDECAR_FAILING, "the sidecar commjob of pod j-w-0 exited with code 2: no UCX"));
    }
}
