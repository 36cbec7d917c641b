package io.commjob.sidecar.coordinator;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.AttemptStatus;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.rendezvous.CoordinatorClient;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.StatusPublisher;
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

/** A real coordinator and its real clients on loopback sockets, with no engines behind them. Each pod has two ranks. */
final class SimulatedJob implements AutoCloseable {
    static final int ATTEMPT = 3;
    static final JobSecret SECRET = new JobSecret("uid", "the secret of this job");

    final SidecarSettings settings;
    final StatusPublisher publisher = new StatusPublisher("uid");
    final Coordinator coordinator;
    private final ControlLoop loop = new ControlLoop("clients");
    private final List<Pod> started = new ArrayList<>();

    SimulatedJob(int pods) throws IOException {
        this(pods, Rdma.PREFERRED, Duration.ofSeconds(pods > 100 ? 60 : 10));
    }

    SimulatedJob(int pods, Rdma rdma, Duration peerTimeout) throws IOException {
        settings =
                TestSettings.of(new PodShape("worker", 0, pods, 0, 2, 2 * pods), Path.of("unused"), rdma, peerTimeout);
        coordinator = new Coordinator(
                settings, new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), SECRET, publisher);
        coordinator.begin(settings, ATTEMPT, () -> {});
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
        return new Message.Join(ATTEMPT, index, Message.JobParameters.of(settings), peer(index), true, null, null);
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
                .until(publisher::current, wanted);
    }

    @Override
    public void close() throws IOException {
        started.forEach(Pod::die);
        coordinator.close();
        loop.close();
    }

    final class Pod implements CoordinatorClient.Listener {
        volatile Message.Heartbeat heartbeat = Message.Heartbeat.EMPTY;
        private final BlockingQueue<Message> inbox = new LinkedBlockingQueue<>();
        private final CoordinatorClient client;

        Pod(Message.Join join, JobSecret secret) {
            Order.Run order = new Order.Run(join.attempt(), "127.0.0.1", coordinator.port());
            client = CompletableFuture.supplyAsync(
                            () -> new CoordinatorClient(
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
            loop.execute(() -> client.send(message));
        }

        void die() {
            CompletableFuture.runAsync(client::close, loop).join();
        }

        @Override
        public void received(Message message) {
            inbox.add(message);
        }

        @Override
        public Message.Heartbeat heartbeat() {
            return heartbeat;
        }
    }
}
