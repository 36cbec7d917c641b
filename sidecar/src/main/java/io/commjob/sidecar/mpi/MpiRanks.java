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
import java.util.function.Consumer;

/**
 * Reports a rank that aborts, or ends without MPI_Finalize. The coordinator hears at once that the rank has left, before
 * its peers can fail. The fault itself waits for the rank's exit, which gives its code and its last output. The state
 * belongs to the sidecar's loop.
 */
final class MpiRanks implements RankListener {
    /** A library also aborts when it loses a peer. This long is enough for that peer to be reported first. */
    private static final Duration ABORT_DELAY = Duration.ofMillis(200);

    private final World world;
    private final ControlLoop loop;
    private final Consumer<Message> coordinator;
    private final Map<Integer, MpiProcess> current = new HashMap<>();
    private final Map<Integer, Integer> abortCodes = new HashMap<>();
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
        if (abortCodes.containsKey(rank)) {
            reportAbort(rank, exit.stderr());
        } else if (exit.failed()) {
            reported.add(rank); // as any rank's failure is
        } else if (process != null && !process.finalized) {
            String problem = "exited with code 0 without calling MPI_Finalize";
            report(rank, world.cause(Cause.Kind.RANK_FAILED, rank, problem, 0, null, exit.stderr()));
        } else {
            exitedCleanly.set(rank);
            if (exitsWatched) {
                coordinator.accept(new Message.Exchange.Exited(rank));
            }
        }
    }

    /** The rank's process may be a script that goes on after its MPI program, so the wait for its exit is limited. */
    private void left(int rank) {
        if (reported.contains(rank)) {
            return;
        }
        coordinator.accept(new Message.Exchange.Left(rank));
        loop.after(Message.FaultQuery.EXIT_TIMEOUT, () -> {
            if (abortCodes.containsKey(rank)) {
                reportAbort(rank, "");
            } else {
                String problem = "ran an MPI program that ended without calling MPI_Finalize";
                report(rank, world.cause(Cause.Kind.RANK_FAILED, rank, problem));
            }
        });
    }

    private void reportAbort(int rank, String stderr) {
        int code = abortCodes.getOrDefault(rank, 1);
        String problem = "called MPI_Abort with code " + code;
        report(rank, world.cause(Cause.Kind.RANK_FAILED, rank, problem, code & 0xff, null, stderr));
    }

    private void report(int rank, Cause cause) {
        if (reported.add(rank)) {
            Log.warn(cause.message());
            coordinator.accept(Message.Fault.of(cause));
        }
    }

    private final class MpiProcess implements Connection {
        private final int rank;
        private volatile boolean finalized;
        private volatile boolean aborted;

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
            aborted = true;
            anyLeft = true;
            loop.execute(() -> abortCodes.putIfAbsent(rank, code));
            loop.after(ABORT_DELAY, () -> {
                left(rank);
                mayExit.complete(null);
            });
            return mayExit;
        }

        @Override
        public void closed() {
            if (finalized || aborted) {
                return;
            }
            anyLeft = true;
            loop.execute(() -> {
                if (equals(current.get(rank))) {
                    left(rank);
                }
            });
        }
    }
}
