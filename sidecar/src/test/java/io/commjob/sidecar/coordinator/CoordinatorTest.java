package io.commjob.sidecar.coordinator;

import static io.commjob.sidecar.coordinator.SimulatedJob.ATTEMPT;
import static io.commjob.sidecar.coordinator.SimulatedJob.peer;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import io.commjob.sidecar.rendezvous.JobSecret;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CoordinatorTest {
    private static final Message.Heartbeat OVER_TCP =
            new Message.Heartbeat(true, List.of("tcp/eth0"), List.of("tcp/eth0"), 0, false, null, null);

    @Test
    void manySidecarsJoinAndFinish() throws Exception {
        try (SimulatedJob job = new SimulatedJob(64)) {
            List<Pod> pods = job.startAll();

            pods.forEach(pod -> pod.send(new Message.Done()));
            for (Pod pod : pods) {
                assertThat(pod.next(Message.End.class).cause()).isNull();
            }
            job.awaitStatus(status -> status.state() == State.SUCCEEDED);
        }
    }

    @Test
    void aPodThatLeavesBeforeTheStartIsReportedMissingAndCanBeReplaced() throws Exception {
        try (SimulatedJob job = new SimulatedJob(3)) {
            Pod first = job.start(job.join(0));
            Pod second = job.start(job.join(1));
            job.awaitStatus(
                    status -> "2 of 3 pods have joined; waiting for the pod with index 2".equals(status.waitingFor()));
            second.die();
            job.awaitStatus(status ->
                    "1 of 3 pods have joined; waiting for the pods with indexes 1 and 2".equals(status.waitingFor()));
            job.start(job.join(2));
            job.start(job.join(1));
            assertThat(first.next(Message.Roster.class).peers()).containsExactly(peer(0), peer(1), peer(2));
        }
    }

    @Test
    void otherJobsOldAttemptsAndDuplicatesAreRefusedWithoutDisturbingTheJob() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            List<Pod> pods = job.startAll();
            Pod wrongSecret = job.start(job.join(1), new JobSecret("uid", "the secret of another job"));
            Pod otherJob = job.start(job.join(1), new JobSecret("other", "the secret of this job"));
            Pod old = job.start(new Message.Join(ATTEMPT - 1, 1, job.join(1).terms(), peer(1), true, null, null));
            Pod duplicate = job.start(job.join(1));

            assertThat(wrongSecret.next(Message.Refused.class).reason()).contains("cannot join the coordinator");
            assertThat(otherJob.next(Message.Refused.class).reason()).contains("cannot join the coordinator");
            assertThat(old.next(Message.Refused.class).reason()).isEqualTo("the coordinator is not running attempt 2");
            assertThat(duplicate.next(Message.Refused.class).reason())
                    .isEqualTo("pod train-worker-1 has already joined attempt 3 with index 1");
            assertThat(job.coordinator.rejectedConnections()).isGreaterThanOrEqualTo(2);

            pods.forEach(pod -> pod.send(new Message.Done()));
            assertThat(pods.get(1).next(Message.End.class).cause()).isNull();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2, 2, 4, UCX, '', 2, 'has the sidecar protocol version \"2\" while the first pod has \"1\"'",
        "1, 2, 6, UCX, '', 2, 'has the world size \"6\"'",
        "1, 2, 4, LIBFABRIC, '', 2, 'has the backend \"LIBFABRIC\"'",
        "1, 2, 4, UCX, slice=64, 2, 'has the COMMJOB_ALGORITHMS \"slice=64\"'",
        "1, 2, 4, UCX, '', 1, 'starts at rank 1, not 2'"
    })
    void podsThatDisagreeFailBeforeAnyRankStarts(
            int protocol, int pods, int world, String backend, String algorithms, int firstRank, String message)
            throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            Pod first = job.start(job.join(0));
            Message.Peer odd = new Message.Peer("odd", "worker", "n", "10.0.0.1", firstRank, 2, "");
            job.start(new Message.Join(
                    ATTEMPT,
                    1,
                    new Message.JobParameters(protocol, pods, world, backend, algorithms),
                    odd,
                    true,
                    null,
                    null));
            Cause cause = first.next(Message.End.class).cause();
            assertThat(cause.kind()).isEqualTo(Kind.SETUP_FAILED);
            assertThat(cause.message()).startsWith("pod odd " + message);
        }
    }

    @Test
    void aTerminationDrainsEveryPodAndIsNoSuccess() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            List<Pod> pods = job.startAll();
            Cause evicted = Cause.ofPod(Kind.TERMINATED, "told to stop", 1, "train-worker-1");
            pods.get(1).send(Message.Fault.of(evicted));
            for (Pod pod : pods) {
                assertThat(pod.next(Message.Drain.class).cause()).isEqualTo(evicted);
            }
            pods.get(1).send(Message.Fault.of(Cause.ofPod(Kind.RANK_FAILED, "SIGTERM", 1, "train-worker-1")));
            pods.get(1).send(new Message.Done());
            pods.get(0).send(new Message.Done());
            assertThat(pods.get(0).next(Message.End.class).cause()).isEqualTo(evicted);
        }
    }

    @Test
    void aLaneWithoutRdmaDegradesAJobThatPrefersIt() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            job.startAll().get(1).heartbeat = OVER_TCP;
            AttemptStatus status = job.awaitStatus(seen -> Objects.nonNull(seen.degraded()));
            assertThat(status.degraded()).contains("train-worker-1", "only over tcp/eth0");
            assertThat(status.lanes()).containsExactly("tcp/eth0");
            assertThat(status.state()).isEqualTo(State.RUNNING);
        }
    }

    @Test
    void aLaneWithoutRdmaFailsAJobThatRequiresIt() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2, Rdma.REQUIRED, TestSettings.NEVER)) {
            List<Pod> pods = job.startAll();
            pods.get(1).send(OVER_TCP);
            assertThat(pods.get(0).next(Message.End.class).cause().kind()).isEqualTo(Kind.RDMA_UNAVAILABLE);
        }
    }

    @Test
    void relaysTheNextOrderToThePodsThatAreNotReplaced() throws Exception {
        try (SimulatedJob job = new SimulatedJob(3)) {
            List<Pod> pods = job.startAll();
            Order next = new Order.Run(SimulatedJob.ATTEMPT + 1, "10.0.0.1", 7);
            job.coordinator.relay(new Relay(new Order.Run(SimulatedJob.ATTEMPT + 2, "10.0.0.1", 7), Set.of()));
            job.coordinator.relay(Relay.parse(new Relay(next, Set.of(2)).text()).orElseThrow());
            job.coordinator.relay(new Relay(new Order.Finish(), Set.of()));

            assertThat(pods.get(1).next(Message.Relay.class).order()).isEqualTo(next.text());
            assertThat(pods.get(2).next(Message.Relay.class).order()).isEqualTo("finish");
        }
    }
}
