package io.commjob.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.settings.Order;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Report.State;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.Jobs;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * A job of two pods, j-w-0 and j-w-1, whose snapshot a test changes step by step. Every step decides twice, as an
 * operator that crashed and restarted would.
 */
final class Scenario {
    private final Map<String, PodState> pods = new TreeMap<>();
    private JobPlan job;
    private Report report;
    private Obstacle obstacle;
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    Decision decision;

    private Scenario() {}

    static Scenario created(String runPolicy) {
        return new Scenario().policy(runPolicy);
    }

    static Scenario starting(String runPolicy) {
        return created(runPolicy).podsStart();
    }

    static Scenario running(String runPolicy) {
        return starting(runPolicy).receives(State.RUNNING);
    }

    Scenario policy(String runPolicy) {
        job = Jobs.read("j", "runPolicy: {" + runPolicy + "}, roles: [{name: w, pods: 2, T}]");
        return decide();
    }

    Scenario podsStart() {
        decision.delete().forEach(pod -> pods.remove(pod.name()));
        int attempt = decision.status().attempt();
        decision.create()
                .forEach(pod -> pods.put(pod.name(attempt), runningPod(pod.index(), pod.name(attempt), attempt)));
        return decide();
    }

    private static PodState runningPod(int index, String name, int attempt) {
        return new PodState(
                index, name, attempt, "10.0.0.1", true, null, null, null, false, false, null, true, "", true);
    }

    Scenario waits(long seconds) {
        now = now.plusSeconds(seconds);
        return decide();
    }

    Scenario blockedBy(Reason reason) {
        obstacle = reason == null ? null : new Obstacle(reason, "in the way");
        return decide();
    }

    Scenario receives(State state) {
        return receives(Report.of(decision.status().attempt(), state, now, "detail"));
    }

    Scenario receives(Report next) {
        report = next;
        return decide();
    }

    Scenario receivesRunning(boolean attached, List<String> lanes, String degraded, String stall) {
        return receives(new Report(
                decision.status().attempt(),
                State.RUNNING,
                now,
                "",
                attached,
                lanes,
                degraded,
                stall,
                null,
                false,
                null,
                null,
                List.of()));
    }

    Scenario rankFails(int exitCode) {
        return faultNotYetObserved(Kind.RANK_FAILED, exitCode).decide();
    }

    Scenario fault(Kind kind) {
        return faultNotYetObserved(kind, null).decide();
    }

    /** A fault in pod 1 that the operator will see together with the next step. */
    Scenario faultNotYetObserved(Kind kind, Integer exitCode) {
        Cause cause =
                new Cause(kind, "it broke", 1, "j-w-1", exitCode == null ? null : 1, exitCode, null, "last words\n");
        report = new Report(
                decision.status().attempt(),
                State.FAILED,
                now,
                "",
                true,
                List.of(),
                null,
                null,
                cause,
                false,
                null,
                null,
                List.of());
        return this;
    }

    Scenario nodeFallsSilent() {
        faultNotYetObserved(Kind.POD_UNREACHABLE, null);
        return receives(report.withSilentNode());
    }

    Scenario withoutCommand() {
        job = Jobs.read("j", "roles: [{name: w, pods: 2, template: {spec: {containers: [{name: app}]}}}]");
        return decide();
    }

    Scenario podEnds(String name, int exitCode) {
        return change(
                name,
                p -> new PodState(
                        p.index(),
                        name,
                        p.attempt(),
                        p.address(),
                        p.appStarted(),
                        new PodState.End(exitCode, "ended", now),
                        p.deletionTimestamp(),
                        p.disruption(),
                        p.nodeLost(),
                        p.helpersRunning(),
                        null,
                        true,
                        "",
                        true));
    }

    Scenario appEndsBesideHelper(String name) {
        return change(
                name,
                p -> new PodState(
                        p.index(),
                        name,
                        p.attempt(),
                        p.address(),
                        true,
                        new PodState.End(0, "ended", now),
                        null,
                        null,
                        false,
                        true,
                        null,
                        true,
                        "",
                        true));
    }

    Scenario podEvicted(String name) {
        return change(
                name,
                p -> new PodState(
                        p.index(),
                        name,
                        p.attempt(),
                        p.address(),
                        true,
                        null,
                        now.plusSeconds(30),
                        "was evicted",
                        false,
                        false,
                        null,
                        true,
                        "",
                        true));
    }

    Scenario nodeLost(String name) {
        return change(
                name,
                p -> new PodState(
                        p.index(),
                        name,
                        p.attempt(),
                        p.address(),
                        true,
                        null,
                        null,
                        null,
                        true,
                        false,
                        null,
                        true,
                        "",
                        true));
    }

    Scenario podDeleted(String name) {
        return change(name, pod -> null);
    }

    Scenario podPending(int index, Reason reason) {
        String name = job.pod(index).name(decision.status().attempt());
        pods.put(
                name,
                new PodState(
                        index,
                        name,
                        decision.status().attempt(),
                        "",
                        false,
                        null,
                        null,
                        null,
                        false,
                        false,
                        reason == null ? null : new Obstacle(reason, name),
                        false,
                        "",
                        true));
        return decide();
    }

    private Scenario change(String name, UnaryOperator<PodState> how) {
        assertThat(pods).containsKey(name);
        pods.compute(name, (_, pod) -> how.apply(pod));
        return decide();
    }

    private Scenario decide() {
        decision = Lifecycle.decide(snapshot(decision == null ? null : decision.status()), now);
        CommJobStatus again = Lifecycle.decide(snapshot(decision.status()), now).status();
        assertThat(again).as("deciding again changes nothing").isEqualTo(decision.status());
        return this;
    }

    private Snapshot snapshot(CommJobStatus status) {
        return new Snapshot(job, 1, status, List.copyOf(pods.values()), report, obstacle);
    }

    /** The decision in a line: phase, reason, attempt/restarts, then the actions. */
    String summary() {
        CommJobStatus status = decision.status();
        List<String> words = new ArrayList<>(
                List.of(status.phase().text(), status.reason(), status.attempt() + "/" + status.restarts()));
        decision.create().forEach(pod -> words.add("+" + pod.name(status.attempt())));
        decision.delete().forEach(pod -> words.add("-" + pod.name()));
        decision.stop().forEach(pod -> words.add("stop:" + pod.name()));
        if (!decision.recipients().isEmpty()) {
            words.add(
                    decision.order(1) instanceof Order.Run run
                            ? "run:" + run.attempt() + "@"
                                    + decision.coordinator().name()
                            : "finish");
        }
        if (decision.deleteJob()) {
            words.add("deleteJob");
        }
        if (decision.wakeAt() != null) {
            words.add("wake:" + Duration.between(now, decision.wakeAt()).toSeconds());
        }
        return String.join(" ", words);
    }
}
