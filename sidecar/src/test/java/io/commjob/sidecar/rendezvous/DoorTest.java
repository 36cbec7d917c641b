package io.commjob.sidecar.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.sidecar.support.Loop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class DoorTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final JobSecret SECRET = new JobSecret("uid", "the secret of this job");
    private static final Message.Join JOIN = new Message.Join(
            0,
            0,
            new Message.JobParameters(1, 1, 1, "UCX", ""),
            new Message.Peer("p", "r", "n", "h", 0, 1, ""),
            null,
            null);

    private final Loop loop = new Loop("test");
    private final CompletableFuture<Message.Join> joined = new CompletableFuture<>();
    private final List<Socket> strangers = new ArrayList<>();
    private final Door door;

    DoorTest() throws IOException {
        door = new Door(new InetSocketAddress(LOOPBACK, 0), SECRET, loop, (connection, join) -> {
            joined.complete(join);
            connection.close();
        });
    }

    @AfterEach
    void close() throws IOException {
        strangers.forEach(Connection::closeQuietly);
        door.close();
        loop.close();
    }

    @Test
    void aMemberGetsInThroughACrowdOfSilentStrangersAndAllOfThemAreDropped() throws Exception {
        int crowd = Door.MAX_UNPROVED + 50;
        for (int i = 0; i < crowd; i++) {
            strangers.add(new Socket(LOOPBACK, door.port()));
        }
        try (Connection member = Connection.dial(new InetSocketAddress(LOOPBACK, door.port()), SECRET)) {
            member.send(JOIN);
            assertThat(joined.get()).isEqualTo(JOIN);
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> door.turnedAway() == crowd);
    }

    @Test
    void aMemberThatHasProvedTheSecretOutlastsTheStrangersDeadline() throws Exception {
        try (Connection member = Connection.dial(new InetSocketAddress(LOOPBACK, door.port()), SECRET)) {
            strangers.add(new Socket(LOOPBACK, door.port()));
            await().atMost(Duration.ofMinutes(1)).until(() -> door.turnedAway() > 0);
            member.send(JOIN);

            assertThat(joined).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(JOIN);
        }
    }

    @Test
    void aProofDoesNotServeASecondConnection() throws Exception {
        try (Socket first = new Socket(LOOPBACK, door.port());
                Socket second = new Socket(LOOPBACK, door.port())) {
            String nonce = ((Message.Challenge) read(first)).nonce();
            byte[] response = MessageCodec.encode(new Message.Response("own", SECRET.proof("member", nonce, "own")));
            first.getOutputStream().write(response);
            assertThat(read(first)).isInstanceOf(Message.Welcome.class);

            read(second);
            second.getOutputStream().write(response);
            assertThatThrownBy(() -> read(second)).isInstanceOf(IOException.class);
        }
    }

    @Test
    void aMemberDoesNotTrustACoordinatorThatEchoesItsProof() throws Exception {
        try (ServerSocket impostor = new ServerSocket(0, 1, LOOPBACK)) {
            Thread.startVirtualThread(() -> {
                try (Socket caller = impostor.accept()) {
                    caller.getOutputStream().write(MessageCodec.encode(new Message.Challenge("nonce")));
                    caller.getOutputStream()
                            .write(MessageCodec.encode(new Message.Welcome(((Message.Response) read(caller)).proof())));
                } catch (IOException e) {
                    joined.completeExceptionally(e);
                }
            });
            assertThatThrownBy(() -> Connection.dial(new InetSocketAddress(LOOPBACK, impostor.getLocalPort()), SECRET))
                    .hasMessage("it does not hold this job's secret");
        }
    }

    @Test
    void eachAttemptHasItsOwnToken() {
        assertThat(SECRET.token(1, "salt"))
                .isEqualTo(SECRET.token(1, "salt"))
                .isNotEqualTo(SECRET.token(2, "salt"))
                .isNotEqualTo(SECRET.token(1, "other"));
    }

    private static Message read(Socket socket) throws IOException {
        return MessageCodec.read(socket.getInputStream(), MessageCodec.MAX_HANDSHAKE_BYTES);
    }
}
