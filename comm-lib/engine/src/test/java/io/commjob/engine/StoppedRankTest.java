package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.Submission;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.engine.harness.RawClient;
import io.commjob.engine.harness.TestJob;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoppedRankTest {
    private static final int BYTES = 1 << 20;

    /** Another pod can only name the whole pod, so it must not be the first to give up. */
    @Test
    void aRankThatStopsInTheMiddleOfACallIsNamedByItsOwnPod() throws IOException {
        try (TestJob job = TestJob.pods(1, 2).start();
                RawClient remote = new RawClient(job.directory(0), 0);
                RawClient neighbour = new RawClient(job.directory(1), 1);
                RawClient stopped = new RawClient(job.directory(1), 2)) {
            allReduce(neighbour, neighbour.allocate(BYTES), 60_000);
            allReduce(stopped, Submission.STREAM, 1100);
            allReduce(remote, remote.allocate(BYTES), 1000);

            assertThat(remote.nextReply().text()).contains("rank 2 (pod p1, node n0) to copy its data");
        }
    }

    private static void allReduce(RawClient client, long lease, long timeoutMs) {
        int world = client.communicator(0, 1, 2);
        client.withInt(Submission.COMMUNICATOR_AT, world)
                .withByte(Submission.KIND_AT, List.of(Kind.values()).indexOf(Kind.ALLREDUCE))
                .withLong(Submission.TIMEOUT_MS_AT, timeoutMs)
                .withOperand(Submission.INPUT_AT, lease, 0, BYTES)
                .withOperand(Submission.OUTPUT_AT, lease, 0, BYTES)
                .submit(Submission.COLLECTIVE);
    }
}
