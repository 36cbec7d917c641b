package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.support.AtomicFiles;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.launcher.LauncherSocket;
import io.commjob.sidecar.rendezvous.ControlConnection;
import io.commjob.sidecar.rendezvous.ControlListener;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.StatusPublisher;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real sidecar with a real engine. The test plays its launcher and its coordinator, over their real sockets. */
class SidecarTest {
    private final ControlLoop loop = new ControlLoop("coordinator");
    private final BlockingQueue<Message> received = new LinkedBlockingQueue<>();
    private volatile ControlConnection connection;
    private volatile ControlLoop.Timer pings;
    private LocalPod pod;
    private ControlListener listener;
    private Sidecar sidecar;
    private SocketChannel launcher;

    @BeforeEach
    void startAnAttempt(@TempDir Path directory) throws Exception {
        PodShape shape = new PodShape("worker", 0, 1, 0, 1, 1);
        pod = new LocalPod(
                TestSettings.of(shape, directory, SidecarSettings.Rdma.DISABLED, Duration.ofSeconds(5)),
                TestSettings.IDENTITY);
        listener = new ControlListener(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), pod.secret(), loop, (opened, join) -> {
                    connection = opened;
                    pings = loop.every(Duration.ofMillis(100), () -> opened.send(new Message.Ping()));
                    opened.listen(loop, received::add, () -> {});
                    opened.send(new Message.Roster("salt", List.of(join.peer())));
                });
        sidecar = new Sidecar(
                pod, new LauncherSocket(pod.settings().directory().launcherSocket()), new StatusPublisher("uid"), null);
        sidecar.start();
        launcher = SocketChannel.open(
                UnixDomainSocketAddress.of(pod.settings().directory().launcherSocket()));
        launcher.write(US_ASCII.encode("hello 1\n"));
        order(new Order.Run(0, "127.0.0.1", listener.port()));
        BlockingQueue<String> commands = new LinkedBlockingQueue<>();
        Thread.startVirtualThread(() -> answerPings(commands));
        assertThat(commands.poll(1, MINUTES)).startsWith("run 0 ");
    }

    private void answerPings(Queue<String> otherCommands) {
        try (BufferedReader lines = new BufferedReader(Channels.newReader(launcher, US_ASCII))) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.equals("ping")) {
                    launcher.write(US_ASCII.encode("pong\n"));
                } else {
                    otherCommands.add(line);
                }
            }
        } catch (IOException closed) {
            // The test has ended.
        }
    }

    @AfterEach
    void stop() throws IOException {
        launcher.close();
        connection.close();
        sidecar.stop();
        listener.close();
        loop.close();
    }

    @Test
    void anOrderToFinishDrainsTheAttempt() throws Exception {
        order(new Order.Finish());

        assertThat(next(Message.Fault.class).cause().kind()).isEqualTo(Cause.Kind.TERMINATED);
    }

    @Test
    void aRelayedOrderActsLikeThePodsOwn() throws Exception {
        connection.send(new Message.Relay(new Order.Run(1, "127.0.0.1", listener.port()).text()));

        assertThat(next(Message.Fault.class).cause().message()).endsWith("was told to begin attempt 1");
    }

    /** The other end of a cut link may notice it first. The order that follows must not hide the cut from the ranks. */
    @Test
    void anOrderWaitsWhileTheCoordinatorIsSilent() throws Exception {
        loop.execute(() -> {
            pings.cancel();
            connection.send(Message.FaultQuery.LIVENESS);
        });
        next(Message.FaultReply.class);
        for (int missed = 0; missed < 4; missed++) {
            next(Message.Heartbeat.class);
        }

        order(new Order.Finish());

        assertThat(next(Message.Fault.class).cause().kind()).isEqualTo(Cause.Kind.POD_UNREACHABLE);
    }

    private void order(Order order) throws IOException {
        AtomicFiles.write(pod.settings().orderFile(), order.text().getBytes(US_ASCII));
    }

    /** The next message of a type. Heartbeats before it are skipped. */
    private <T extends Message> T next(Class<T> type) throws InterruptedException {
        long deadlineNs = System.nanoTime() + MINUTES.toNanos(1);
        Message message = received.poll(1, MINUTES);
        while (message instanceof Message.Heartbeat && !type.isInstance(message) && System.nanoTime() < deadlineNs) {
            message = received.poll(1, MINUTES);
        }
        assertThat(message).isInstanceOf(type);
        return type.cast(message);
    }
}
