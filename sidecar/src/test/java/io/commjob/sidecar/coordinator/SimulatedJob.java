package io.commjob.sidecar.coordinator;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.rendezvous.Member;
import io.commjob.sidecar.support.Loop;
import io.commjob.sidecar.support.StatusBoard;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** A real coordinator and real members on loopback sockets, with no engines behind them. Each pod has two ranks. */
final class SimulatedJob implements AutoCloseable {
    static final int ATTEMPT = 3;
    static final JobSecret SECRET = new JobSecret("uid", "the secret of this job");

    final SidecarSettings settings;
    final StatusBoard board = new StatusBoard("uid");
    final Coordinator coordinator;
    private final Loop loop = new Loop("members");
    private final List<Pod> started = new ArrayList<>();

    SimulatedJob(int pods) throws IOException {
        this(pods, SidecarSettings.Rdma.PREFERRED);
    }

    SimulatedJob(int pods, SidecarSettings.Rdma rdma) throws IOException {
        settings = new SidecarSettings(
                "uid",
                "train",
                new PodShape("worker", 0, pods, 0, 2, 2 * pods),
                PodDirectory.DEFAULT,
                Path.of("order"),
                Ports.ANY,
                new SidecarSettings.TransportSettings(SidecarSettings.Backend.UCX, rdma, false, ""),
                1,
                SidecarSettings.Timeouts.of(
                        Duration.ofMinutes(10), Duration.ofSeconds(pods > 100 ? 60 : 10), Duration.ofMinutes(1)),
                "");
        coordinator =
                new Coordinator(settings, new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), SECRET, board);
        coordinator.begin(ATTEMPT, () -> {});
    }

    static Message.Peer peer(int index) {
        return new Message.Peer(
                "train-worker-" + index,
                "worker",
                "n" + index,
                "10.0.0." + index % 256,
                2 * index,
                2,
                "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA");
    }

    Message.Join join(int index) {
        return new Message.Join(ATTEMPT, index, Message.JobParameters.of(settings), peer(index), null, null);
    }

    Pod start(Message.Join join) {
        return start(join, SECRET);
    }

    Pod start(Message.Join join, JobSecret secret) {
        Pod pod = new Pod(join, secret);
        started.add(pod);
        return pod;
    }

    /** Starts every pod, and waits until each has the roster. */
    List<Pod> startAll() throws InterruptedException {
        List<Pod> pods = IntStream.range(0, settings.shape().pods())
                .mapToObj(index -> start(join(index)))
                .toList();
        for (Pod pod : pods) {
            assertThat(pod.next(Message.Roster.class).peers()).hasSize(pods.size());
        }
        return pods;
    }

    AttemptStatus awaitStatus(Predicate<AttemptStatus> wanted) {
        return await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(5))
                .until(board::current, wanted);
    }

    @Override
    public void close() throws IOException {
        started.forEach(Pod::die);
        coordinator.close();
        loop.close();
    }

    final class Pod implements Member.Listener {
        final CompletableFuture<String> delay = new CompletableFuture<>();
        private final BlockingQueue<Message> inbox = new LinkedBlockingQueue<>();
        private final Member member;

        Pod(Message.Join join, JobSecret secret) {
            Order.Run order = new Order.Run(join.attempt(), "127.0.0.1", coordinator.port());
            member = CompletableFuture.supplyAsync(
                            () -> new Member(
                                    loop,
                                    secret,
                                    order,
                                    join,
                                    settings.timeouts().peer(),
                                    this),
                            loop)
                    .join();
        }

        <T extends Message> T next(Class<T> type) throws InterruptedException {
            Message message = inbox.poll(60, SECONDS);
            assertThat(message).isInstanceOf(type);
            return type.cast(message);
        }

        void send(Message message) {
            loop.execute(() -> member.send(message));
        }

        void die() {
            CompletableFuture.runAsync(member::close, loop).join();
        }

        @Override
        public void received(Message message) {
            inbox.add(message);
        }

        @Override
        public void delayed(String reason) {
            delay.complete(reason);
        }

        @Override
        public void lost(boolean silent) {}

        volatile Message.Heartbeat heartbeat = Message.Heartbeat.EMPTY;

        @Override
        public Message.Heartbeat heartbeat() {
            return heartbeat;
        }
    }
}
