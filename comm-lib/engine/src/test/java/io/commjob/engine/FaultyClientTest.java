package io.commjob.engine;

import static io.commjob.client.Op.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Codes;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Submission;
import io.commjob.client.Buffer;
import io.commjob.engine.harness.RawClient;
import io.commjob.engine.harness.TestJob;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Whatever one client does wrong, it gets an error and the engine serves on. */
class FaultyClientTest {
    private final TestJob job = TestJob.pods(2, 1).start();

    @AfterEach
    void theOthersAreStillServed() {
        try (job) {
            job.run(session -> {
                int[] one = {1};
                session.world().allReduce(Buffer.wrap(one), SUM);
                assertThat(one).containsExactly(3);
            });
        }
    }

    @Test
    void aDescriptorOutsideItsLeaseIsRefused() throws IOException {
        try (RawClient client = new RawClient(job.directory(0), 0)) {
            int self = client.communicator(0);
            long lease = client.allocate(64);
            long[][] operands = {
                {lease, 0, 68},
                {lease, 64, 4},
                {lease, -4, 4},
                {lease, Long.MAX_VALUE, 4},
                {Submission.BOUNCE, SessionLayout.BOUNCE_BYTES, 4}
            };
            for (long[] operand : operands) {
                RawClient.Answer answer = allReduce(client, self, operand);
                assertThat(answer.error()).isEqualTo(Errors.INVALID_ARGUMENT);
                assertThat(answer.text()).contains("lies outside its allocation");
            }
            assertThat(allReduce(client, self, lease, 0, -4).text()).contains("cannot have -4 bytes");
            assertThat(allReduce(client, self, lease, 0, 64).error()).isEqualTo(Errors.NONE);
            client.withLong(Submission.VALUE_AT, lease).call(Submission.FREE);
            assertThat(allReduce(client, self, lease, 0, 64).text()).contains("has been closed");
            assertThat(client.call((short) 999).text()).contains("knows no request of type 999");
        }
    }

    @Test
    void aClientThatBreaksTheProtocolIsToldWhyItIsDropped() throws IOException {
        try (RawClient client = new RawClient(job.directory(0), 0)) {
            client.withInt(Submission.REQUEST_AT, -1).submit(Submission.PING);
            await().untilAsserted(() -> assertThat(client.closeReason()).contains("request number -1"));
        }
    }

    @Test
    void aClientThatVanishesIsReportedAndHoldsNothing() throws IOException {
        try (RawClient client = new RawClient(job.directory(0), 1)) {
            client.allocate(1 << 20);
        }
        await().untilAsserted(() -> assertThat(job.events).containsExactly("session lost: 1"));
        assertThat(job.engine(0).snapshot().ranks().get(1).arenaBytesUsed()).isZero();
    }

    @Test
    void aNewerClientIsToldToUpgradeAndJunkIsDropped() throws IOException {
        assertThat(answerTo(RawClient.hello(Handshake.VERSION + 1, 0))).contains("upgrade CommJob");
        assertThat(answerTo(StandardCharsets.UTF_8.encode("GET / HTTP/1.1\r\n")))
                .isEmpty();
    }

    private String answerTo(ByteBuffer hello) throws IOException {
        try (SocketChannel socket =
                SocketChannel.open(UnixDomainSocketAddress.of(ChannelFiles.socket(job.directory(0))))) {
            socket.write(hello);
            return new String(Channels.newInputStream(socket).readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    private static RawClient.Answer allReduce(RawClient client, int communicator, long... operand) {
        return client.withInt(Submission.COMMUNICATOR_AT, communicator)
                .withByte(Submission.KIND_AT, Codes.KIND_ALLREDUCE)
                .withByte(Submission.ELEMENT_AT, Codes.ELEMENT_INT32)
                .withOperand(Submission.INPUT_AT, operand[0], operand[1], operand[2])
                .withOperand(Submission.OUTPUT_AT, operand[0], operand[1], operand[2])
                .call(Submission.COLLECTIVE);
    }
}
