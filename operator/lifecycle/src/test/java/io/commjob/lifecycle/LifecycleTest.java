package io.commjob.lifecycle;

import static io.commjob.lifecycle.Scenario.created;
import static io.commjob.lifecycle.Scenario.running;
import static io.commjob.lifecycle.Scenario.starting;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.status.Cause.Kind;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Report.State;
import java.time.Instant;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class LifecycleTest {
    private static final String POD0 = "j-w-0";
    private static final String POD1 = "j-w-1";

    private static DynamicTest row(String name, Supplier<Scenario> scenario, String expected) {
        return DynamicTest.dynamicTest(
                name, () -> assertThat(scenario.get().summary()).isEqualTo(expected));
    }

    @TestFactory
    List<DynamicTest> startUp() {
        return List.of(
                row("a new job gets its pods", () -> created(""), "Pending WaitingForPods 0/0 +j-w-0 +j-w-1"),
                row(
                        "no order while a pod is pending",
                        () -> created("").podPending(1, null).podsStart().waits(86400),
                        "Pending WaitingForPods 0/0"),
                row("all pods up", () -> starting(""), "Starting Rendezvous 0/0 run:0@j-w-0"),
                row("rendezvous done", () -> running(""), "Running RanksRunning 0/0 run:0@j-w-0"),
                row(
                        "a pod's obstacle is named",
                        () -> created("").podPending(1, Reason.UNSCHEDULABLE).podsStart(),
                        "Pending Unschedulable 0/0"),
                row(
                        "a quota is retried",
                        () -> created("").blockedBy(Reason.QUOTA_EXCEEDED),
                        "Pending QuotaExceeded 0/0 +j-w-0 +j-w-1"),
                row(
                        "and the job starts once it clears",
                        () -> created("")
                                .blockedBy(Reason.QUOTA_EXCEEDED)
                                .blockedBy(null)
                                .podsStart(),
                        "Starting Rendezvous 0/0 run:0@j-w-0"),
                row(
                        "a bad template fails at once",
                        () -> created("").blockedBy(Reason.INVALID_SPEC),
                        "Failed InvalidSpec 0/0"),
                row(
                        "a failed init container counts",
                        () -> created("").podPending(1, null).podEnds(POD1, 1),
                        "Restarting WaitingForPods 1/1 +j-w-0-a1 +j-w-1-a1 -j-w-1"));
    }

    @TestFactory
    List<DynamicTest> restarts() {
        return List.of(
                row(
                        "the first is at once and in place",
                        () -> running("").rankFails(1),
                        "Starting Rendezvous 1/1 run:1@j-w-0"),
                row(
                        "the second backs off",
                        () -> running("").rankFails(1).rankFails(1),
                        "Restarting BackingOff 2/2 wake:1"),
                row(
                        "the third for twice as long",
                        () -> running("").rankFails(1).rankFails(1).waits(1).rankFails(1),
                        "Restarting BackingOff 3/3 wake:2"),
                row(
                        "a long attempt resets the back-off",
                        () -> running("").rankFails(1).waits(600).rankFails(1),
                        "Starting Rendezvous 2/2 run:2@j-w-0"),
                row(
                        "backoffLimit is reached",
                        () -> running("backoffLimit: 1").rankFails(1).rankFails(1),
                        "Failed RankFailed 1/1 finish wake:60"),
                row(
                        "a fatal exit code",
                        () -> running("fatalExitCodes: [42]").rankFails(42),
                        "Failed RankFailed 0/0 finish wake:60"),
                row(
                        "another exit code",
                        () -> running("fatalExitCodes: [42]").rankFails(41),
                        "Starting Rendezvous 1/1 run:1@j-w-0"),
                row(
                        "a fatal fault",
                        () -> starting("").fault(Kind.RDMA_UNAVAILABLE),
                        "Failed RdmaUnavailable 0/0 finish wake:60"),
                row(
                        "a report of an earlier attempt is ignored",
                        () -> running("").rankFails(1).receives(Report.of(0, State.SUCCEEDED, Instant.EPOCH, "")),
                        "Starting Rendezvous 1/1 run:1@j-w-0"),
                row(
                        "a silent coordinator does not end the attempt",
                        () -> running("").receives(State.SILENT).waits(86400),
                        "Running CoordinatorUnreachable 0/0 run:0@j-w-0"));
    }

    @TestFactory
    List<DynamicTest> lostPods() {
        return List.of(
                row(
                        "only the lost pod is replaced",
                        () -> running("").podEnds(POD1, 137),
                        "Restarting WaitingForPods 1/1 +j-w-1-a1 -j-w-1"),
                row(
                        "a new coordinator",
                        () -> running("").podEnds(POD0, 137).podsStart(),
                        "Starting Rendezvous 1/1 run:1@j-w-0-a1"),
                row(
                        "a lost launcher waits for its pod",
                        () -> running("").fault(Kind.LAUNCHER_LOST),
                        "Running RanksRunning 0/0 run:0@j-w-0 wake:30"),
                row(
                        "and counts once",
                        () -> running("")
                                .fault(Kind.LAUNCHER_LOST)
                                .podEnds(POD1, 137)
                                .podsStart(),
                        "Starting Rendezvous 1/1 run:1@j-w-0"),
                row(
                        "but not for ever",
                        () -> running("").fault(Kind.LAUNCHER_LOST).waits(30),
                        "Starting Rendezvous 1/1 run:1@j-w-0"),
                row(
                        "a pod that dies with its rank counts once",
                        () -> running("").rankFails(137).podEnds(POD1, 137),
                        "Restarting WaitingForPods 2/1 +j-w-1-a2 -j-w-1"),
                row(
                        "one that dies later counts again",
                        () -> running("").rankFails(137).waits(5).podEnds(POD1, 137),
                        "Restarting BackingOff 2/2 wake:1"),
                row(
                        "a silent kubelet does not end a healthy attempt",
                        () -> running("").nodeLost(POD0),
                        "Running RanksRunning 0/0 run:0@j-w-0"),
                row(
                        "the coordinator's node is lost",
                        () -> running("").nodeLost(POD0).receives(State.SILENT),
                        "Restarting WaitingForPods 1/0 +j-w-0-a1 -j-w-0"),
                row(
                        "a lost node does not hang the next attempt",
                        () -> running("")
                                .fault(Kind.POD_UNREACHABLE)
                                .receives(State.JOINING)
                                .nodeLost(POD1),
                        "Restarting WaitingForPods 2/1 +j-w-1-a2 -j-w-1"));
    }

    @TestFactory
    List<DynamicTest> evictions() {
        return List.of(
                row(
                        "are not counted",
                        () -> running("backoffLimit: 0").podEvicted(POD1),
                        "Restarting WaitingForPods 1/0 +j-w-1-a1 wake:30"),
                row(
                        "nor is a pod that is simply gone",
                        () -> running("backoffLimit: 0").podDeleted(POD1),
                        "Restarting WaitingForPods 1/0 +j-w-1-a1"),
                row(
                        "nor the fault that they cause",
                        () -> running("backoffLimit: 0")
                                .faultNotYetObserved(Kind.SIDECAR_LOST, null)
                                .podDeleted(POD1),
                        "Restarting WaitingForPods 1/0 +j-w-1-a1"),
                row(
                        "they do not hide an earlier failure",
                        () -> running("backoffLimit: 0")
                                .faultNotYetObserved(Kind.RANK_FAILED, 1)
                                .podDeleted(POD1),
                        "Failed RankFailed 0/0 finish wake:60"),
                row(
                        "the next attempt waits for the checkpoint",
                        () -> running("").podEvicted(POD1).podsStart(),
                        "Restarting WaitingForPods 1/0 wake:30"),
                row(
                        "until the app has exited",
                        () -> running("").podEvicted(POD1).podsStart().podEnds(POD1, 143),
                        "Starting Rendezvous 1/0 run:1@j-w-0"),
                row(
                        "or its grace is over",
                        () -> running("").podEvicted(POD1).podsStart().waits(30),
                        "Starting Rendezvous 1/0 run:1@j-w-0"));
    }

    @TestFactory
    List<DynamicTest> faultsOfTheCluster() {
        return List.of(
                row(
                        "a dead node is not counted",
                        () -> running("backoffLimit: 0").nodeFallsSilent(),
                        "Starting Rendezvous 1/0 run:1@j-w-0"),
                row(
                        "a frozen sidecar is",
                        () -> running("backoffLimit: 0").fault(Kind.POD_UNREACHABLE),
                        "Failed PodUnreachable 0/0 finish wake:60"),
                row(
                        "uncounted restarts back off too",
                        () -> running("").nodeFallsSilent().nodeFallsSilent(),
                        "Restarting BackingOff 2/0 wake:1"),
                row(
                        "and may be limited",
                        () -> running("disruptionLimit: 1").nodeFallsSilent().nodeFallsSilent(),
                        "Failed NodeLost 1/0 finish wake:60"),
                row(
                        "if they come in a row",
                        () -> running("disruptionLimit: 1")
                                .nodeFallsSilent()
                                .receives(State.RUNNING)
                                .waits(600)
                                .nodeFallsSilent(),
                        "Starting Rendezvous 2/0 run:2@j-w-0"),
                row(
                        "a long attempt may reset the count",
                        () -> running("backoffLimit: 1, resetAfterSeconds: 50")
                                .rankFails(1)
                                .receives(State.RUNNING)
                                .waits(50)
                                .rankFails(1),
                        "Starting Rendezvous 2/1 run:2@j-w-0"),
                row(
                        "a shorter one does not",
                        () -> running("backoffLimit: 1, resetAfterSeconds: 50")
                                .rankFails(1)
                                .receives(State.RUNNING)
                                .waits(49)
                                .rankFails(1),
                        "Failed RankFailed 1/1 finish wake:60"),
                row(
                        "a frozen launcher's pod is replaced",
                        () -> running("").fault(Kind.LAUNCHER_FROZEN),
                        "Restarting WaitingForPods 1/1 +j-w-1-a1 -j-w-1"));
    }

    @TestFactory
    List<DynamicTest> appsWithoutALauncher() {
        return List.of(
                row(
                        "one may end before the others",
                        () -> running("").withoutCommand().podEnds(POD1, 0).waits(86400),
                        "Running RanksRunning 0/0 run:0@j-w-0"),
                row(
                        "the sidecars get time to judge a failure",
                        () -> running("").withoutCommand().podEnds(POD1, 1),
                        "Running RanksRunning 0/0 run:0@j-w-0 wake:30"),
                row(
                        "but not for ever",
                        () -> running("").withoutCommand().podEnds(POD1, 1).waits(30),
                        "Restarting WaitingForPods 1/1 +j-w-0-a1 +j-w-1-a1 -j-w-0 -j-w-1"),
                row(
                        "the kubelet stops those of a failed job",
                        () -> running("").withoutCommand().fault(Kind.SETUP_FAILED),
                        "Failed SetupFailed 0/0 stop:j-w-0 stop:j-w-1 finish"));
    }

    @TestFactory
    List<DynamicTest> suspension() {
        return List.of(
                row("from creation", () -> created("suspend: true"), "Suspended Suspended 0/0"),
                row(
                        "then resumed",
                        () -> created("suspend: true").policy(""),
                        "Pending WaitingForPods 0/0 +j-w-0 +j-w-1"),
                row(
                        "while running",
                        () -> running("").policy("suspend: true"),
                        "Suspended Suspended 1/0 -j-w-0 -j-w-1"),
                row(
                        "old pods go before a resume",
                        () -> running("").policy("suspend: true").policy(""),
                        "Suspended Suspended 1/0 -j-w-0 -j-w-1"),
                row(
                        "a resume is a new attempt",
                        () -> running("").policy("suspend: true").podsStart().policy(""),
                        "Pending WaitingForPods 1/0 +j-w-0-a1 +j-w-1-a1"),
                row(
                        "it does not hide a failure",
                        () -> running("backoffLimit: 0")
                                .faultNotYetObserved(Kind.RANK_FAILED, 1)
                                .policy("backoffLimit: 0, suspend: true"),
                        "Failed RankFailed 0/0 finish wake:60"),
                row(
                        "it stops the deadline's clock",
                        () -> created("suspend: true, activeDeadlineSeconds: 9")
                                .waits(99)
                                .policy("activeDeadlineSeconds: 9"),
                        "Pending WaitingForPods 0/0 +j-w-0 +j-w-1 wake:9"));
    }

    @TestFactory
    List<DynamicTest> deadlines() {
        return List.of(
                row(
                        "active, ahead",
                        () -> running("activeDeadlineSeconds: 9").waits(8),
                        "Running RanksRunning 0/0 run:0@j-w-0 wake:1"),
                row(
                        "active, reached across a restart",
                        () -> running("activeDeadlineSeconds: 9")
                                .waits(8)
                                .rankFails(1)
                                .waits(1),
                        "Failed DeadlineExceeded 1/1 finish wake:60"),
                row(
                        "start-up, reached",
                        () -> created("startupDeadlineSeconds: 9")
                                .podPending(1, Reason.UNSCHEDULABLE)
                                .waits(9),
                        "Failed StartupDeadlineExceeded 0/0 -j-w-1"),
                row(
                        "start-up, met",
                        () -> running("startupDeadlineSeconds: 9").waits(99),
                        "Running RanksRunning 0/0 run:0@j-w-0"),
                row(
                        "start-up, reset for each attempt",
                        () -> running("startupDeadlineSeconds: 9").waits(99).rankFails(1),
                        "Starting Rendezvous 1/1 run:1@j-w-0 wake:9"));
    }

    @TestFactory
    List<DynamicTest> completion() {
        return List.of(
                row("success", () -> running("").receives(State.SUCCEEDED), "Succeeded Completed 0/0 finish wake:60"),
                row(
                        "is final",
                        () -> running("")
                                .receives(State.SUCCEEDED)
                                .podDeleted(POD0)
                                .podEnds(POD1, 1)
                                .policy("suspend: true"),
                        "Succeeded Completed 0/0"),
                row(
                        "helpers are stopped",
                        () -> running("")
                                .receives(State.SUCCEEDED)
                                .podEnds(POD0, 0)
                                .appEndsBesideHelper(POD1),
                        "Succeeded Completed 0/0 stop:j-w-1"),
                row(
                        "so is a launcher that missed the order",
                        () -> running("")
                                .receives(State.SUCCEEDED)
                                .podEnds(POD0, 0)
                                .waits(60),
                        "Succeeded Completed 0/0 stop:j-w-1 finish"),
                row(
                        "OnFailure after success",
                        () -> running("keepPods: OnFailure").receives(State.SUCCEEDED),
                        "Succeeded Completed 0/0 -j-w-0 -j-w-1"),
                row(
                        "OnFailure after failure",
                        () -> running("keepPods: OnFailure, backoffLimit: 0").rankFails(1),
                        "Failed RankFailed 0/0 finish wake:60"),
                row(
                        "Never",
                        () -> running("keepPods: Never, backoffLimit: 0").rankFails(1),
                        "Failed RankFailed 0/0 -j-w-0 -j-w-1"),
                row(
                        "time to live, ahead",
                        () -> running("ttlSecondsAfterFinished: 5").receives(State.SUCCEEDED),
                        "Succeeded Completed 0/0 finish wake:5"),
                row(
                        "time to live, over",
                        () -> running("ttlSecondsAfterFinished: 5")
                                .receives(State.SUCCEEDED)
                                .waits(5),
                        "Succeeded Completed 0/0 deleteJob"));
    }

    @Test
    void keepsTheFirstCauseAndNotTheCascade() {
        Scenario scenario = running("backoffLimit: 0").rankFails(7);
        assertThat(scenario.decision.stderr()).isEqualTo("last words\n");
        CommJobStatus status = scenario.podEnds(POD0, 1).decision.status();

        assertThat(status.lastFailure())
                .isEqualTo(new CommJobStatus.Failure(
                        0, "RankFailed", "it broke\nlast words", "2026-01-01T00:00:00Z", POD1, 1, 7));
        assertThat(status.condition("Failed").orElseThrow().holds()).isTrue();
        assertThat(status.roles()).containsExactly(new CommJobStatus.RoleStatus("w", 0, 1, 0, 1));
    }

    @Test
    void aStallGivesOneEventAndClears() {
        Scenario scenario = running("").receivesRunning(true, List.of("tcp/eth0"), null, "waits for rank 1");
        assertThat(scenario.decision.events()).containsExactly(new Decision.Event(true, "Stalled", "waits for rank 1"));
        assertThat(scenario.waits(1).decision.events()).isEmpty();
        assertThat(scenario.decision.status().condition("Stalled").orElseThrow().holds())
                .isTrue();

        scenario.receivesRunning(true, List.of("tcp/eth0"), null, null);
        assertThat(scenario.decision.status().condition("Stalled").orElseThrow().holds())
                .isFalse();
    }

    @Test
    void degradedOutlivesTheJobButNeedsAnAttachedRank() {
        Scenario scenario = running("").receivesRunning(false, List.of(), "no device", null);
        assertThat(scenario.decision
                        .status()
                        .condition("Degraded")
                        .orElseThrow()
                        .reason())
                .isEqualTo("NoRankAttached");

        scenario.receivesRunning(true, List.of("tcp/eth0"), "no device", null)
                .policy("activeDeadlineSeconds: 1")
                .waits(1);
        assertThat(scenario.decision
                        .status()
                        .condition("Degraded")
                        .orElseThrow()
                        .holds())
                .isTrue();
        assertThat(scenario.decision.status().transport()).isEqualTo("tcp/eth0");
    }
}
