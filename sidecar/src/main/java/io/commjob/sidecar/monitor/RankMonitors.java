package io.commjob.sidecar.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.commjob.channel.MonitorProtocol;
import io.commjob.control.settings.PodShape;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The monitors of this pod's ranks in one attempt. Any thread may call it. */
public final class RankMonitors implements AutoCloseable {
    /** A monitor waits 400 ms for the GIL before it answers without it. */
    private static final Duration ANSWER_TIMEOUT = Duration.ofMillis(900);

    /** A rank's helper processes may import PyTorch too. */
    private static final int MAX_CONNECTIONS_PER_RANK = 16;

    private static final int BACKLOG = 1024;

    private final PodShape shape;
    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);

    /** The oldest first. Those that have closed stay, for what they have said, until their room is needed. */
    private final List<RankMonitor> monitors = new CopyOnWriteArrayList<>();

    public RankMonitors(Path socket, PodShape shape) throws IOException {
        this.shape = shape;
        try {
            server.bind(UnixDomainSocketAddress.of(socket), BACKLOG);
            SharedFile.openToAll(socket);
        } catch (IOException e) {
            server.close();
            throw e;
        }
        Thread.ofVirtual().name("monitors").start(this::acceptAll);
    }

    /** Completes when all have answered, or the time is up. It does not wait again for one that has not answered before. */
    public CompletableFuture<?> refresh(boolean withStacks) {
        int request = withStacks ? MonitorProtocol.ASK_STACK : MonitorProtocol.ASK_CALLS;
        CompletableFuture<?>[] answers =
                ranks().map(monitor -> monitor.ask(request, ANSWER_TIMEOUT)).toArray(CompletableFuture[]::new);
        return CompletableFuture.allOf(answers)
                .thenApply(_ -> true)
                .completeOnTimeout(false, ANSWER_TIMEOUT.toMillis(), MILLISECONDS);
    }

    public boolean isUnresponsive(int rank) {
        return of(rank).filter(RankMonitor::isUnresponsive).isPresent();
    }

    /** Continues "its process", as of the last answer. */
    public Optional<String> whereabouts(int rank) {
        return of(rank).flatMap(RankMonitor::whereabouts);
    }

    public Optional<String> stack(int rank) {
        return of(rank).flatMap(RankMonitor::stackText);
    }

    @Override
    public void close() {
        try {
            server.close();
        } catch (IOException e) {
            // The descriptor is released anyway.
        }
        monitors.forEach(RankMonitor::close);
    }

    /** The process that speaks for each rank. */
    Stream<RankMonitor> ranks() {
        return IntStream.range(shape.firstRank(), shape.firstRank() + shape.ranks())
                .mapToObj(this::of)
                .flatMap(Optional::stream);
    }

    /** Before any has joined, the newest that lives is the likeliest: a wrapper script comes before its child. */
    private Optional<RankMonitor> of(int rank) {
        return monitors.reversed().stream()
                .filter(monitor -> monitor.rank == rank)
                .min(Comparator.comparing((RankMonitor monitor) -> !monitor.joined)
                        .thenComparing(monitor -> monitor.closed));
    }

    private void acceptAll() {
        while (server.isOpen()) {
            try {
                admit(server.accept());
            } catch (IOException e) {
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos()); // closed, or out of descriptors
            }
        }
    }

    private void admit(SocketChannel channel) {
        int limit = MAX_CONNECTIONS_PER_RANK * shape.ranks();
        if (monitors.size() >= limit) {
            monitors.stream().filter(monitor -> monitor.closed).findFirst().ifPresent(monitors::remove);
        }
        RankMonitor monitor = new RankMonitor(channel);
        if (monitors.size() >= limit) {
            monitor.close();
        } else {
            monitors.add(monitor);
            Thread.startVirtualThread(monitor::read);
        }
    }
}
