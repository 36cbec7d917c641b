package io.commjob.sidecar.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.sidecar.support.ControlLoop;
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

class ControlListenerTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final JobSecret SECRET = new JobSecret("uid", "the secret of this job");
    private static final Message.Join JOIN = new Message.Join(
            0,
            0,
            new Message.JobParameters(1, 1, 1, "UCX", ""),
            new Message.Peer("p", "r", "n", "h", 0, 1, ""),
            true,
            null,
            null);

    private final ControlLoop loop = new ControlLoop("test");
    private final CompletableFuture<Message.Join> joined = new CompletableFuture<>();
    private final List<Socket> idleSockets = new ArrayList<>();
    private final ControlListener listener;

    ControlListenerTest() throws IOException {
        listener = new ControlListener(new InetSocketAddress(LOOPBACK, 0), SECRET, loop, (connection, join) -> {
            joined.complete(join);
            connection.close();
        });
    }

    @AfterEach
    void close() throws IOException {
        idleSockets.forEach(ControlConnection::closeQuietly);
        listener.close();
        loop.close();
    }

    @Test
    void aSidecarJoinsDespiteManyIdleConnectionsAndAllOfThoseAreDropped() throws Exception {
        int idle = ControlListener.MAX_UNAUTHENTICATED + 50;
        for (int i = 0; i < idle; i++) {
            idleSockets.add(new Socket(LOOPBACK, listener.port()));
        }
        try (ControlConnection sidecar =
                ControlConnection.connect(new InetSocketAddress(LOOPBACK, listener.port()), SECRET)) {
            sidecar.send(JOIN);
            assertThat(joined.get()).isEqualTo(JOIN);
        }
        await().atMost(Duration.ofMinutes(1)).until(() -> listener.rejected() == idle);
    }

    @Test
    void theHandshakeDeadlineSparesAConnectionThatHasProvedTheSecret() throws Exception {
        try (ControlConnection sidecar =
                ControlConnection.connect(new InetSocketAddress(LOOPBACK, listener.port()), SECRET)) {
            idleSockets.add(new Socket(LOOPBACK, listener.port()));
            await().atMost(Duration.ofMinutes(1)).until(() -> listener.rejected() > 0);
            sidecar.send(JOIN);

            assertThat(joined).succeedsWithin(Duration.ofMinutes(1)).isEqualTo(JOIN);
        }
    }

    @Test
    void aProofCannotBeReplayedOnASecondConnection() throws Exception {
        try (Socket first = new Socket(LOOPBACK, listener.port());
                Socket second = new Socket(LOOPBACK, listener.port())) {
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
    void aSidecarDoesNotTrustACoordinatorThatEchoesItsProof() throws Exception {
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
            assertThatThrownBy(() ->
                            ControlConnection.connect(new InetSocketAddress(LOOPBACK, impostor.getLocalPort()), SECRET))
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
