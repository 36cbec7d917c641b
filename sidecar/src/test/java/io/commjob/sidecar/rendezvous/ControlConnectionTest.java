package io.commjob.sidecar.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.control.protocol.Message;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ControlConnectionTest {
    private static final JobSecret SECRET = new JobSecret("uid", "the secret of this job");
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Message LAST = new Message.Refused("not yet");

    private final Socket coordinatorSocket;
    private final ControlConnection coordinator;
    private final ControlConnection member;

    ControlConnectionTest() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout((int) TIMEOUT.toMillis());
            FutureTask<ControlConnection> connecting = new FutureTask<>(
                    () -> ControlConnection.connect((InetSocketAddress) server.getLocalSocketAddress(), SECRET));
            Thread.startVirtualThread(connecting);
            coordinatorSocket = server.accept();
            coordinator = ControlConnection.accept(coordinatorSocket, SECRET);
            coordinator.startWriter();
            member = connecting.get();
        }
    }

    @AfterEach
    void close() {
        member.close();
        ControlConnection.closeQuietly(coordinatorSocket);
    }

    /** A pod that is refused tries again within milliseconds, so sockets that waited for the deadline would pile up. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSocketIsReleasedOnceBothEndsHaveClosed(boolean listening) {
        if (listening) {
            coordinator.listen(Runnable::run, _ -> {}, () -> {});
        }
        member.send(new Message.Ping());
        coordinator.send(LAST);
        coordinator.closeWithin(Duration.ofDays(1));

        CompletableFuture<Message> received = new CompletableFuture<>();
        member.listen(Runnable::run, received::complete, () -> {});

        assertThat(received).succeedsWithin(TIMEOUT).isEqualTo(LAST);
        await().atMost(TIMEOUT).until(coordinatorSocket::isClosed);
    }

    @Test
    void aPeerThatNeverClosesCannotKeepASocket() {
        coordinator.closeWith(LAST);

        await().atMost(TIMEOUT).until(coordinatorSocket::isClosed);
    }
}
