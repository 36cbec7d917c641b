package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.Codes;
import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.channel.Submission;
import io.commjob.engine.harness.RawClient;
import io.commjob.engine.harness.TestJob;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Where the engine asks a client to copy its ordinary memory. {@link CollectivePropertiesTest} checks the results. */
class InPlaceStagingTest {
    private static final int COUNT = 4096;
    private static final long BYTES = (long) COUNT * Integer.BYTES;

    @Test
    void aCallInPlaceIsStagedOnce() throws IOException {
        List<RawClient.Copy> copies = copiesOfAllReduce(Submission.FLAG_OVERLAP);

        assertThat(copies.getLast().stagingOffset()).isEqualTo(copies.getFirst().stagingOffset());
    }

    @Test
    void separateBuffersAreStagedApart() throws IOException {
        List<RawClient.Copy> copies = copiesOfAllReduce(0);

        assertThat(Math.abs(copies.getLast().stagingOffset() - copies.getFirst().stagingOffset()))
                .isGreaterThanOrEqualTo(BYTES);
    }

    @Test
    void ranksThatCanCombineShareOnePieceOfStaging() throws IOException {
        try (TestJob job = TestJob.pods(2).start();
                RawClient first = new RawClient(job.directory(0), 0);
                RawClient second = new RawClient(job.directory(0), 1)) {
            allReduce(first, Submission.STREAM, Submission.FLAG_CAN_COMBINE);
            allReduce(second, Submission.STREAM, Submission.FLAG_CAN_COMBINE);

            CompletableFuture<RawClient.Answer> answer = CompletableFuture.supplyAsync(second::nextReply);
            assertThat(first.nextReply().error()).isEqualTo(Errors.NONE);
            assertThat(answer.join().error()).isEqualTo(Errors.NONE);

            long staged = first.copies.getFirst().stagingOffset();
            RawClient.Copy result = new RawClient.Copy(Reply.DELIVER, 0, BYTES, staged);
            assertThat(first.copies).containsExactly(new RawClient.Copy(Reply.FETCH, 0, BYTES, staged), result);
            assertThat(second.copies).containsExactly(new RawClient.Copy(Reply.COMBINE, 0, BYTES, staged), result);
        }
    }

    private static List<RawClient.Copy> copiesOfAllReduce(int flags) throws IOException {
        try (TestJob job = TestJob.pods(2).start();
                RawClient client = new RawClient(job.directory(0), 0);
                RawClient other = new RawClient(job.directory(0), 1)) {
            allReduce(other, other.allocate(BYTES), 0);
            allReduce(client, Submission.STREAM, flags);

            assertThat(client.nextReply().error()).isEqualTo(Errors.NONE);
            assertThat(client.copies).extracting(RawClient.Copy::direction).containsExactly(Reply.FETCH, Reply.DELIVER);
            assertThat(client.copies).extracting(RawClient.Copy::bytes).containsOnly(BYTES);
            return client.copies;
        }
    }

    private static void allReduce(RawClient client, long lease, int flags) {
        int world = client.communicator(0, 1);
        client.withInt(Submission.COMMUNICATOR_AT, world)
                .withByte(Submission.KIND_AT, Codes.KIND_ALLREDUCE)
                .withByte(Submission.ELEMENT_AT, Codes.ELEMENT_INT32)
                .withByte(Submission.FLAGS_AT, flags)
                .withOperand(Submission.INPUT_AT, lease, 0, BYTES)
                .withOperand(Submission.OUTPUT_AT, lease, 0, BYTES)
                .submit(Submission.COLLECTIVE);
    }
}
