package io.commjob.sidecar.mpi;

import io.commjob.control.protocol.Message;
import io.commjob.control.status.Cause;
import io.commjob.sidecar.exchange.RankListener;
import io.commjob.sidecar.exchange.World;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reports a rank that aborts, or ends without MPI_Finalize. The coordinator hears at once that the rank has left, before
 * its peers can fail. The fault itself waits for the rank's exit, which gives its code and its last output. The state
 * belongs to the sidecar's loop.
 */
final class MpiRanks implements RankListener {
    /** A library also aborts when it loses a peer. This long is enough for that peer to be reported first. */
    private static final Duration ABORT_DELAY = Duration.ofMillis(200);

    /** Short, since MPICH returns from MPI_Abort, and the program runs on until it is stopped. */
    private static final Duration EXIT_AFTER_ABORT_TIMEOUT = Duration.ofMillis(300);

    /** A connection closes with its process, unless a child has inherited it. */
    private static final Duration LAST_REQUEST_TIMEOUT = Duration.ofMillis(250);

    private static final int EXIT_CODE_MASK = 0xff;

    private final World world;
    private final ControlLoop loop;
    private final Consumer<Message> coordinator;
    private final Map<Integer, MpiProcess> current = new HashMap<>();
    private final Set<Integer> reported = new HashSet<>();
    private final BitSet exitedCleanly = new BitSet();
    private boolean exitsWatched;
    private volatile boolean anyLeft;

    MpiRanks(World world, ControlLoop loop, Consumer<Message> coordinator) {
        this.world = world;
        this.loop = loop;
        this.coordinator = coordinator;
    }

    @Override
    public Connection connected(int rank) {
        MpiProcess process = new MpiProcess(rank);
        // MPICH connects again for a second session, and then finalizes only that connection.
        loop.execute(() -> current.put(rank, process));
        return process;
    }

    @Override
    public void failed(int rank, String problem) {
        loop.execute(() -> report(rank, world.cause(Cause.Kind.SETUP_FAILED, rank, problem)));
    }

    @Override
    public boolean anyLeft() {
        return anyLeft;
    }

    void watchExits() {
        exitsWatched = true;
        exitedCleanly.stream().forEach(rank -> coordinator.accept(new Message.Exchange.Exited(rank)));
    }

    void exited(int rank, ProcessExit exit) {
        MpiProcess process = current.get(rank);
        boolean unfinalized = process != null && !process.finalized;
        if (process != null && unfinalized && reported.isEmpty()) {
            process.awaitLastRequest();
        }
        if (process != null && process.abortCode != null) {
            report(rank, process.cause(exit.stderr()));
        } else if (exit.failed()) {
            reported.add(rank); // as any rank's failure is
        } else if (unfinalized) {
            String problem = "exited with code 0 without calling MPI_Finalize";
            report(rank, world.cause(Cause.Kind.RANK_FAILED, rank, problem, 0, null, exit.stderr()));
        } else {
            exitedCleanly.set(rank);
            if (exitsWatched) {
                coordinator.accept(new Message.Exchange.Exited(rank));
            }
        }
    }

    private void report(int rank, Cause cause) {
        if (reported.add(rank)) {
            Log.warn(cause.message());
            coordinator.accept(Message.Fault.of(cause));
        }
    }

    private final class MpiProcess implements Connection {
        private final int rank;
        private final CompletableFuture<Boolean> lastRequestRead = new CompletableFuture<>();
        private volatile boolean finalized;
        private volatile @Nullable Integer abortCode;

        MpiProcess(int rank) {
            this.rank = rank;
        }

        @Override
        public void finalized() {
            finalized = true;
        }

        @Override
        public CompletableFuture<Void> aborted(int code) {
            CompletableFuture<Void> mayExit = new CompletableFuture<>();
            abortCode = code;
            anyLeft = true;
            lastRequestRead.complete(true);
            loop.after(ABORT_DELAY, () -> {
                left(EXIT_AFTER_ABORT_TIMEOUT);
                mayExit.complete(null);
            });
            return mayExit;
        }

        @Override
        public void closed() {
            lastRequestRead.complete(true);
            if (!finalized && abortCode == null) {
                anyLeft = true;
                loop.execute(() -> {
                    if (equals(current.get(rank))) {
                        left(Message.FaultQuery.EXIT_TIMEOUT);
                    }
                });
            }
        }

        /** MPICH does not wait for its abort to be read, so its exit can come first. This holds up the loop once. */
        void awaitLastRequest() {
            lastRequestRead
                    .completeOnTimeout(false, LAST_REQUEST_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }

        /** The rank's own process may be a script that goes on, so the wait for its exit is limited. */
        void left(Duration exitTimeout) {
            if (!reported.contains(rank)) {
                coordinator.accept(new Message.Exchange.Left(rank));
                loop.after(exitTimeout, () -> report(rank, cause("")));
            }
        }

        Cause cause(String stderr) {
            Integer code = abortCode;
            return code == null
                    ? world.cause(
                            Cause.Kind.RANK_FAILED, rank, "ran an MPI program that ended without calling MPI_Finalize")
                    : world.cause(
                            Cause.Kind.RANK_FAILED,
                            rank,
                            "called MPI_Abort with code " + code,
                            code & EXIT_CODE_MASK,
                            null,
                            stderr);
        }
    }
}
