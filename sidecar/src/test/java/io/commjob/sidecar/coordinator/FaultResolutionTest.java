package io.commjob.sidecar.coordinator;

import static io.commjob.sidecar.TestSettings.NEVER;
import static io.commjob.sidecar.coordinator.SimulatedJob.ATTEMPT;
import static io.commjob.sidecar.coordinator.SimulatedJob.peer;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.protocol.Message.FaultQuery;
import io.commjob.control.protocol.Message.FaultReply;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import io.commjob.sidecar.rendezvous.ControlConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Faults reach the coordinator before their causes do. It asks the blamed pod before it decides. */
class FaultResolutionTest {
    private static final Fault LINK_TO_POD_1 = Fault.of(Cause.ofPod(Kind.LINK_FAILED, "link", 1, "train-worker-1"));

    @Test
    void aBrokenLinkIsTheCauseOnceThePeerHasAnswered() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            List<Pod> pods = job.startAll();

            pods.get(0).send(LINK_TO_POD_1);
            assertThat(pods.get(1).next(FaultQuery.class)).isEqualTo(FaultQuery.LIVENESS);
            pods.get(1).send(new FaultReply());

            assertThat(verdict(pods.get(0))).isEqualTo(LINK_TO_POD_1.cause());
        }
    }

    @Test
    void aBrokenLinkToADeadSidecarIsBlamedOnTheDeath() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            List<Pod> pods = job.startAll();

            pods.get(0).send(LINK_TO_POD_1);
            pods.get(1).next(FaultQuery.class);
            pods.get(1).die();

            assertThat(verdict(pods.get(0))).extracting(Cause::kind, Cause::pod).containsExactly(Kind.SIDECAR_LOST, 1);
        }
    }

    @Test
    void aBrokenLinkToASilentSidecarIsBlamedOnTheSilence() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2, Rdma.DISABLED, Duration.ofSeconds(5))) {
            Pod first = job.start(job.join(0));
            job.awaitStatus(status -> String.valueOf(status.waitingFor()).startsWith("1 of 2"));
            InetSocketAddress coordinator =
                    new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), job.coordinator.port());
            try (ControlConnection silent = ControlConnection.connect(coordinator, SimulatedJob.SECRET)) {
                silent.send(job.join(1));
                first.next(Message.Roster.class);

                first.send(LINK_TO_POD_1);

                assertThat(verdict(first)).extracting(Cause::kind, Cause::pod).containsExactly(Kind.POD_UNREACHABLE, 1);
            }
        }
    }

    @Test
    void aLateReportOfTheCulpritsExitWinsOverRankMissing() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            List<Pod> pods = job.startAll();

            pods.get(0).send(victim(0, 3));
            assertThat(pods.get(1).next(FaultQuery.class)).isEqualTo(new FaultQuery(3, false));
            pods.get(1).send(Fault.of(exit(3)));
            pods.get(1).send(new FaultReply());

            assertThat(verdict(pods.get(0))).isEqualTo(exit(3));
        }
    }

    @Test
    void aBystanderThatFailsDuringTheQueryIsNotBlamed() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            List<Pod> pods = job.startAll();

            pods.get(0).send(victim(0, 3));
            pods.get(1).next(FaultQuery.class);
            pods.get(1).send(Fault.of(exit(2)));
            pods.get(1).send(new FaultReply());

            assertThat(verdict(pods.get(0)))
                    .extracting(Cause::kind, Cause::rank)
                    .containsExactly(Kind.RANK_MISSING, 3);
        }
    }

    @Test
    void aBlamedRankThatIsItselfAVictimLeadsToTheNextPod() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(3)) {
            List<Pod> pods = job.startAll();

            pods.get(0).send(victim(0, 2));
            pods.get(1).next(FaultQuery.class);
            pods.get(1).send(victim(2, 5));
            pods.get(1).send(new FaultReply());
            assertThat(pods.get(2).next(FaultQuery.class).rank()).isEqualTo(5);
            pods.get(2).send(Fault.of(exit(5)));

            assertThat(verdict(pods.get(0))).isEqualTo(exit(5));
        }
    }

    @Test
    void aBrokenLinkEndsADrainWithTheDrainsCause() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            List<Pod> pods = job.startAll();
            Cause evicted = Cause.ofPod(Kind.TERMINATED, "told to stop", 1, "train-worker-1");
            pods.get(1).send(Fault.of(evicted));
            pods.get(0).next(Message.Drain.class);

            pods.get(0).send(LINK_TO_POD_1);

            assertThat(verdict(pods.get(0))).isEqualTo(evicted);
        }
    }

    @Test
    void aSidecarOfRelease010GetsTheVerdictAndNoQuery() throws Exception {
        try (SimulatedJob job = jobWithoutTimeouts(2)) {
            Pod first = job.start(job.join(0));
            Pod old = job.start(new Message.Join(ATTEMPT, 1, job.join(1).terms(), peer(1), false, null, null));
            first.next(Message.Roster.class);
            old.next(Message.Roster.class);

            first.send(LINK_TO_POD_1);

            assertThat(verdict(old)).isEqualTo(LINK_TO_POD_1.cause());
        }
    }

    private static SimulatedJob jobWithoutTimeouts(int pods) throws Exception {
        return new SimulatedJob(pods, Rdma.DISABLED, NEVER);
    }

    private static Cause verdict(Pod pod) throws InterruptedException {
        return pod.next(Message.End.class).cause();
    }

    private static Cause exit(int rank) {
        return new Cause(Kind.RANK_FAILED, "rank " + rank + " failed", rank / 2, "p", rank, 1, null, "");
    }

    private static Fault victim(int rank, int blamed) {
        return new Fault(exit(rank), blamed, false, "rank " + blamed + " is gone");
    }
}
