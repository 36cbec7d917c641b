package io.commjob.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.conformance.EchoProcess;
import io.commjob.conformance.Outcome;
import io.commjob.conformance.Pod;
import io.commjob.conformance.Testbed;
import io.commjob.conformance.TransportConformance;
import io.commjob.engine.api.Lane;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UcxTransportTest extends TransportConformance {
    UcxTransportTest() {
        super(UcxTransport.class, LOOPBACK);
    }

    @Test
    void usesOnlyTheInterfaceThatItListensOn() {
        Pod[] pods = bed.attempt(2);
        bed.assertDelivered(pods[0], pods[1], 1, 0, 1 << 20);
        assertThat(pods[0].transport.lanes()).containsExactly(new Lane(1, "tcp", "lo", false));
        assertThat(pods[1].transport.lanes()).containsExactly(new Lane(0, "tcp", "lo", false));
    }

    @Test
    void wakesToReportAnIdlePeerThatWasKilled() {
        Pod pod = bed.open();
        EchoProcess peer = bed.connectToProcess(pod, Map.of());

        peer.close();
        long deadlineNs = System.nanoTime() + Testbed.TIMEOUT.toNanos();
        while (pod.failures.isEmpty() && System.nanoTime() - deadlineNs < 0) {
            pod.transport.sleep((int) Testbed.TIMEOUT.toMillis());
            pod.transport.progress();
        }
        assertThat(deadlineNs - System.nanoTime()).isPositive();
        assertThat(pod.failures.getFirst().reason()).startsWith("UCX lost the connection to 127.0.0.1 port ");
    }

    /** JUCX's own error handler would crash the JVM there. */
    @Test
    void survivesLearningOfAPeersDeathInsideASend() {
        Pod pod = bed.open();
        bed.connectToProcess(pod, Map.of()).close();
        // With nothing queued and no progress made, these reach the dead socket themselves.
        Outcome[] sends = Stream.generate(() -> pod.send(1, 0, bed.randomBytes(8)))
                .limit(50)
                .toArray(Outcome[]::new);
        bed.await(() -> !pod.failures.isEmpty());
        bed.await(sends);
        assertThat(pod.failures).extracting(Pod.Failure::peer).containsExactly(1);
    }

    @Test
    void rejectsAPodThatIsNotInTheRosterThoughItHasTheToken() {
        Pod[] pods = bed.attempt(2);
        Pod stranger = bed.open();
        stranger.start(0, Testbed.roster(stranger, pods[1]), Testbed.token());
        Outcome sent = stranger.send(1, 0, bed.randomBytes(8));
        bed.await(sent);
        assertThat(sent.failure()).startsWith("UCX cannot connect to 127.0.0.1 port ");
        assertThat(pods[1].transport.lanes()).isEmpty();
    }

    /** UCX would hand them to its freed listener, and crash the JVM. */
    @Test
    void survivesConnectionRequestsThatEndWhileItCloses() throws IOException {
        byte[] request = connectionRequest();
        for (int round = 0; round < 10; round++) {
            Pod[] pods = bed.attempt(2);
            bed.assertDelivered(pods[0], pods[1], 1, 0, 8);
            InetSocketAddress listener =
                    UcxAddress.decode(0, pods[0].transport.address()).listener();
            List<SocketChannel> latecomers = new ArrayList<>();
            while (latecomers.size() < 100) {
                latecomers.add(SocketChannel.open(listener));
            }
            CompletableFuture<Void> closing = CompletableFuture.runAsync(pods[0].transport::close);
            for (SocketChannel latecomer : latecomers) {
                try {
                    latecomer.write(ByteBuffer.wrap(request));
                } catch (IOException reset) {
                    // The transport has closed already.
                }
            }
            closing.join();
            for (SocketChannel latecomer : latecomers) {
                latecomer.close();
            }
            pods[1].transport.close();
            assertThatThrownBy(() -> SocketChannel.open(listener).close()).isInstanceOf(ConnectException.class);
        }
    }

    /** What a pod sends first on a new connection, in one write. */
    private byte[] connectionRequest() throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(LOOPBACK.listenAt())) {
            Pod pod = bed.open();
            byte[] other = new UcxAddress(1, (InetSocketAddress) server.getLocalAddress()).encode();
            pod.start(0, List.of(pod.transport.address(), other), Testbed.token());
            pod.send(1, 0, bed.randomBytes(8));
            try (SocketChannel accepted = server.accept()) {
                accepted.configureBlocking(false);
                ByteBuffer bytes = ByteBuffer.allocate(4096);
                bed.await(() -> read(accepted, bytes) > 0);
                return Arrays.copyOf(bytes.array(), bytes.position());
            }
        }
    }

    private static int read(SocketChannel socket, ByteBuffer bytes) {
        try {
            socket.read(bytes);
            return bytes.position();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void refusesTheWildcardAddress() {
        assertThatThrownBy(() -> new UcxTransport(new TransportOptions(new InetSocketAddress(0), false, false)))
                .isInstanceOf(TransportException.class)
                .hasMessageContaining("one IP address");
    }

    @Test
    void reportsTheLoadersMessageForABrokenLibrary(@TempDir Path home) throws Exception {
        Files.writeString(Files.createDirectory(home.resolve("ucx")).resolve("libucp.so.0"), "broken");
        assertThat(bed.spawn(bed.open(), Map.of("COMMJOB_HOME", home.toString()))
                        .firstLine())
                .isEqualTo("UCX cannot be loaded: " + home + "/ucx/libucp.so.0: file too short.");
    }

    @Test
    void obeysTheUsersVariablesEvenWhenTheyAreWrong() {
        assertThat(bed.spawn(bed.open(), Map.of("UCX_NET_DEVICES", "absent0", "UCX_LOG_LEVEL", "fatal"))
                        .firstLine())
                .startsWith("UCX cannot start");
    }

    @Test
    void addsASharedMemoryLaneWhenAllowed() {
        TransportOptions options = new TransportOptions(LOOPBACK.listenAt(), false, true);
        try (Testbed sharing = new Testbed(UcxTransport.class, options)) {
            Pod pod = sharing.open();
            sharing.connectToProcess(pod, Map.of());
            sharing.assertEchoed(pod, EchoProcess.CAPACITY);
            assertThat(pod.transport.lanes()).extracting(Lane::label).containsExactlyInAnyOrder("tcp/lo", "cma/memory");
        }
    }
}
