package io.commjob.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.settings.Place;
import io.commjob.control.status.Cause;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.Jobs;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random faults, resizes and delays hit a job with every kind of role, while its operator is killed at any point. */
class MembershipPropertiesTest {
    private static final String SPEC = """
            successRoles: [w], nodeCheck: {failureLimit: 2},
            runPolicy: {backoffLimit: 1000, resizeWaitSeconds: 5, growIntervalSeconds: 20},
            roles: [
              {name: prep, pods: 1, T},
              {name: ps, pods: 2, spares: 1, T},
              {name: w, pods: %d, minPods: 2, podStep: 2, spares: 1, ranksPerPod: 3, T,
               dependsOn: [{name: prep, status: Complete}, {name: ps, status: Ready}]}]""";

    /** A pod as the cluster knows it. */
    private static final class Pod {
        int index;
        int attempt;
        String node;
        boolean started;
        PodState.End end;
        Instant deadline;
    }

    private final Map<String, Pod> pods = new TreeMap<>();
    private final Map<Integer, Map<String, Place>> placesOfAttempt = new HashMap<>();
    private Random random;
    private JobPlan job = Jobs.read("j", SPEC.formatted(4));
    private Instant now = Instant.parse("2026-01-01T00:00:00Z");
    private CommJobStatus status;
    private Decision decision;
    private Report report;
    private int nodes;

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void ranksAreNumberedOnceAndTheJobReachesItsSize(int seed) {
        random = new Random(seed);
        for (int step = 0; step < 300; step++) {
            disturb();
            progress(0.4);
            reconcile(0.7);
        }
        for (int step = 0; step < 150; step++) {
            progress(1);
            reconcile(1);
        }

        assertThat(status.phase()).as("%s", status).isEqualTo(Phase.RUNNING);
        assertThat(status.membership().pods()).isEqualTo(job.roles().getLast().pods());
        assertThat(pods.values()).filteredOn(pod -> pod.end == null).hasSize(job.podCount() - 1);
        report = Report.of(status.attempt(), Report.State.SUCCEEDED, now, "");
        reconcile(1);
        assertThat(status.phase()).isEqualTo(Phase.SUCCEEDED);
    }

    private void disturb() {
        List<String> names = List.copyOf(pods.keySet());
        String name = names.isEmpty() ? "" : names.get(random.nextInt(names.size()));
        Pod pod = pods.getOrDefault(name, new Pod());
        switch (random.nextInt(40)) {
            case 0, 1 -> job = Jobs.read("j", SPEC.formatted(2 + 2 * random.nextInt(3)));
            case 2 -> pods.remove(name);
            case 3 -> pod.deadline = now.plusSeconds(10);
            case 4 -> pod.end = new PodState.End(137, "was killed", now);
            case 5 -> fail(Cause.Kind.RANK_FAILED);
            case 6 -> fail(Cause.Kind.NODE_CHECK_FAILED);
            default -> {}
        }
    }

    private void fail(Cause.Kind kind) {
        if (decision != null && decision.coordinator() != null) {
            Cause cause = Cause.ofPod(
                    kind, "it broke", random.nextInt(decision.places().size()), "");
            report = Report.of(status.attempt(), Report.State.FAILED, now, "").withCause(cause);
        }
    }

    private void progress(double chance) {
        now = now.plusSeconds(1 + random.nextInt(2));
        pods.values().removeIf(pod -> pod.deadline != null && random.nextDouble() < chance);
        pods.values().forEach(pod -> pod.started |= pod.end == null && random.nextDouble() < chance);
        boolean ended =
                report != null && report.attempt() == status.attempt() && report.state() != Report.State.RUNNING;
        if (decision != null && decision.coordinator() != null && !ended && random.nextDouble() < chance) {
            boolean preparing = status.membership().completedRoles() == null;
            report = Report.of(status.attempt(), preparing ? Report.State.SUCCEEDED : Report.State.RUNNING, now, "");
        }
    }

    /** Each write happens only with this chance. If the status is not written, nothing else is. */
    private void reconcile(double chance) {
        List<PodState> states = new ArrayList<>();
        pods.forEach((name, pod) -> states.add(new PodState(
                pod.index,
                name,
                pod.attempt,
                "10.0.0.1",
                pod.started,
                pod.end,
                pod.deadline,
                null,
                false,
                false,
                null,
                pod.started,
                pod.node,
                pod.started)));
        Decision next = Lifecycle.decide(new Snapshot(job, 1, status, states, report, null), now);
        if (random.nextDouble() >= chance) {
            return;
        }
        if (status != null) {
            checkChange(next);
        }
        checkPlaces(next);
        status = next.status();
        decision = next;
        next.delete().stream()
                .filter(_ -> random.nextDouble() < chance)
                .forEach(pod -> pods.get(pod.name()).deadline = now.plusSeconds(10));
        next.finished().stream()
                .filter(_ -> random.nextDouble() < chance)
                .forEach(pod -> pods.get(pod.name()).end = new PodState.End(0, "ended", now));
        next.create().stream().filter(_ -> random.nextDouble() < chance).forEach(this::create);
    }

    private void create(PodPlan plan) {
        Pod pod = new Pod();
        pod.index = plan.index();
        pod.attempt = status.attempt();
        pod.node = "n" + nodes++;
        assertThat(pods.put(plan.name(status), pod))
                .as("a pod that has the name %s", plan.name(status))
                .isNull();
    }

    private void checkChange(Decision next) {
        CommJobStatus after = next.status();
        assertThat(after.attempt()).isGreaterThanOrEqualTo(status.attempt());
        if (next.events().stream().noneMatch(Decision.Event::warning)) {
            assertThat(after.restarts() + after.disruptions())
                    .as("failures without a cause")
                    .isLessThanOrEqualTo(status.restarts() + status.disruptions());
        }
        if (status.membership().completedRoles() != null) {
            assertThat(next.create()).noneMatch(pod -> pod.role().name().equals("prep"));
        }
        String lastGrowth = status.membership().lastGrowthTime();
        if (lastGrowth != null && !lastGrowth.equals(after.membership().lastGrowthTime())) {
            assertThat(Duration.between(Instant.parse(lastGrowth), now)).isGreaterThanOrEqualTo(Duration.ofSeconds(20));
        }
    }

    private void checkPlaces(Decision next) {
        if (next.coordinator() == null) {
            return;
        }
        Map<String, Place> places = new HashMap<>();
        next.recipients().forEach(pod -> places.put(pod.name(), next.places().get(pod.index())));
        Map<String, Place> first = placesOfAttempt.putIfAbsent(next.status().attempt(), places);
        if (first != null) {
            places.forEach((name, place) -> assertThat(place)
                    .usingRecursiveComparison()
                    .ignoringFields("held")
                    .isEqualTo(first.get(name)));
            return;
        }
        int rank = 0;
        int index = 0;
        for (PodState pod : next.recipients().stream()
                .sorted(Comparator.comparingInt(each -> places.get(each.name()).index()))
                .toList()) {
            Place place = places.get(pod.name());
            String role = job.pod(pod.index()).role().name();
            assertThat(List.of(place.index(), place.firstRank(), place.pods(), place.worldSize()))
                    .containsExactly(index++, rank, places.size(), next.status().ranks());
            assertThat(List.of(place.held(), place.helper())).containsExactly(role.equals("w"), role.equals("ps"));
            assertThat(pod.readyToRun(job.pod(pod.index()).role())).isTrue();
            assertThat(
                            next.status().nodes() == null
                                    ? List.<CommJobStatus.NodeStatus>of()
                                    : next.status().nodes())
                    .noneMatch(node -> node.avoided() && node.name().equals(pod.node()));
            rank += job.pod(pod.index()).role().ranksPerPod();
        }
        assertThat(rank).isEqualTo(next.status().ranks());
        assertThat(places.get(next.coordinator().name()).index()).isZero();
        if (next.status().membership().completedRoles() != null) {
            assertThat(next.status().membership().pods())
                    .isEven()
                    .isBetween(2, job.roles().getLast().pods());
        }
    }
}
