package io.commjob.sidecar.pmix;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.settings.PmiAddress;
import io.commjob.control.settings.PodDirectory;
import io.commjob.sidecar.exchange.ExchangeClient;
import io.commjob.sidecar.exchange.RankListener;
import io.commjob.sidecar.exchange.World;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Admits a pod's PMIx connections in one attempt, and relays each to the library's own port. Standing between the two
 * lets a job that uses no PMIx do without the library, and shows when each rank comes and goes.
 */
public final class PmixServer implements AutoCloseable {
    /** For the last program's connections to close, once every rank has begun the next. */
    private static final long CLOSE_TIMEOUT_SECONDS = 30;

    private final World world;
    private final Peer pod;
    private final String name;
    private final PodDirectory directory;
    private final ExchangeClient exchange;
    private final RankListener ranks;
    private final Map<Integer, Use> lastUses = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** Used on the library's thread only. */
    private @Nullable Namespace namespace;

    /** A rank's connection for its nth program, counted from 0. */
    private record Use(int run, CompletableFuture<Void> ended) {}

    private record Admission(Namespace namespace, int port) {}

    public PmixServer(
            World world,
            int podIndex,
            PmiAddress address,
            PodDirectory directory,
            ExchangeClient exchange,
            RankListener ranks) {
        this.world = world;
        this.pod = world.pods().get(podIndex);
        this.name = address.namespace();
        this.directory = directory;
        this.exchange = exchange;
        this.ranks = ranks;
    }

    /** Serves a connection until it closes. One that does not name a rank of this pod is dropped. */
    public void serve(Socket socket, InputStream in) throws IOException {
        Greeting greeting = Greeting.peek(in).orElse(null);
        if (greeting == null
                || !greeting.namespace().equals(name)
                || localRanks().noneMatch(rank -> rank == greeting.rank())) {
            return;
        }
        socket.setSoTimeout(0);
        int rank = greeting.rank();
        Use earlier = lastUses.get(rank);
        Use use = new Use(earlier == null ? 0 : earlier.run() + 1, new CompletableFuture<>());
        lastUses.put(rank, use);
        try {
            awaitTurn(rank, earlier);
            Admission admission = CompletableFuture.supplyAsync(() -> admit(greeting, use.run()), Library.THREAD)
                    .join();
            RankListener.Connection connection = ranks.connected(rank);
            admission.namespace().connections.put(rank, connection);
            relay(socket, in, admission.port(), connection);
        } catch (CompletionException | IOException e) {
            refuse(rank, e instanceof IOException ? e : Objects.requireNonNullElse(e.getCause(), e), in);
        } finally {
            use.ended().complete(null);
        }
    }

    @Override
    public void close() {
        closed.complete(null);
        Library.THREAD.execute(this::deregister);
    }

    /** Before a further program all ranks must have ended the last, whose addresses the library must then forget. */
    private void awaitTurn(int rank, @Nullable Use earlier) throws IOException {
        if (earlier != null) {
            awaitEnd(earlier);
        }
        CompletableFuture<?> all = exchange.enterInit(world, rank);
        if (earlier != null) {
            CompletableFuture.anyOf(all, closed).join();
        }
    }

    private static void awaitEnd(Use earlier) throws IOException {
        if (!earlier.ended()
                .thenApply(_ -> true)
                .completeOnTimeout(false, CLOSE_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                .join()) {
            throw new IOException("two of its processes use MPI at the same time");
        }
    }

    private Admission admit(Greeting greeting, int run) {
        if (closed.isDone()) {
            throw new IllegalStateException("the attempt has ended");
        }
        Library library = Library.get(pod.name(), directory.root());
        if (namespace == null || namespace.run < run) {
            deregister();
            namespace = new Namespace(world, pod, name, run, exchange, ranks);
            JobInfo job = new JobInfo(world, name, directory.mpiFiles());
            library.register(namespace, job, localRanks().toArray(), greeting);
        }
        return new Admission(namespace, library.port);
    }

    private void deregister() {
        if (namespace != null) {
            namespace = null;
            Library.get(pod.name(), directory.root()).deregister(name);
        }
    }

    /** Returns when both sides have closed. */
    private static void relay(Socket rank, InputStream in, int port, RankListener.Connection connection)
            throws IOException {
        try (Socket library = new Socket(InetAddress.ofLiteral("127.0.0.1"), port)) {
            library.setTcpNoDelay(true);
            CompletableFuture<Void> rankClosed = new CompletableFuture<>();
            Thread.startVirtualThread(() -> {
                copy(in, library);
                connection.closed();
                rankClosed.complete(null);
                shutdownOutput(library);
            });
            boolean answered = copy(library.getInputStream(), rank);
            if (!answered && !rankClosed.isDone()) {
                throw new IOException("the PMIx library has refused it");
            }
            shutdownOutput(rank);
            rankClosed.join();
        }
    }

    /** Returns whether there was anything to copy. */
    private static boolean copy(InputStream from, Socket to) {
        try {
            return from.transferTo(to.getOutputStream()) > 0;
        } catch (IOException e) {
            return true;
        }
    }

    private static void shutdownOutput(Socket socket) {
        try {
            socket.shutdownOutput();
        } catch (IOException e) {
            // It is closed already.
        }
    }

    /** The connection stays open until the rank is stopped. If it closed, Open MPI would run as a world of one rank. */
    private void refuse(int rank, Throwable fault, InputStream in) throws IOException {
        if (closed.isDone()) {
            return;
        }
        Log.warn("cannot serve PMIx", fault);
        Throwable reason =
                fault instanceof ExceptionInInitializerError && fault.getCause() != null ? fault.getCause() : fault;
        ranks.failed(rank, "cannot start MPI: " + reason.getMessage());
        in.transferTo(OutputStream.nullOutputStream());
    }

    private IntStream localRanks() {
        return IntStream.range(pod.firstRank(), pod.firstRank() + pod.ranks());
    }
}
