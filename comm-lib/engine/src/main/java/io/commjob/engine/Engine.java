package io.commjob.engine;

import static java.util.Objects.requireNonNull;

import io.commjob.channel.ChannelFiles;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.Transport;
import io.commjob.engine.channel.AttemptFiles;
import io.commjob.engine.channel.ChannelAcceptor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves one pod's ranks for one attempt. Any thread may call it, and no call waits longer than a few seconds. */
public final class Engine implements AutoCloseable {

    private final EngineConfig config;
    private final Transport transport;
    private final AlgorithmTable algorithms;
    private final AttemptFiles files;
    private final ChannelAcceptor acceptor;
    private volatile Optional<EngineRunner> runner = Optional.empty();
    private volatile Transport.@Nullable PeerListener peerListener;
    private boolean closed;

    private Engine(EngineConfig config, Transport transport) throws IOException {
        this.config = config;
        this.transport = transport;
        algorithms = AlgorithmTable.parse(config.algorithms());
        files = new AttemptFiles(config);
        try {
            acceptor = new ChannelAcceptor(ChannelFiles.socket(config.directory()));
        } catch (IOException e) {
            files.close();
            throw e;
        }
    }

    /**
     * Allocates the arenas and binds the socket. The engine owns the transport from here on, even if this fails.
     *
     * @throws EngineException if the rules for algorithms are wrong or the volume has no room
     */
    public static Engine prepare(EngineConfig config, Transport transport) {
        try {
            return new Engine(config, transport);
        } catch (IllegalArgumentException e) {
            transport.close();
            throw new EngineException(String.valueOf(e.getMessage()), e);
        } catch (IOException e) {
            transport.close();
            throw new EngineException(
                    "Cannot set up " + config.ranks() + " arenas of " + config.arenaBytes() + " bytes in "
                            + config.directory() + ": " + e.getMessage() + ".",
                    e);
        }
    }

    /**
     * Starts to serve; ranks may attach once this has returned.
     *
     * @param addresses each pod's transport address
     * @param token what a data connection must present
     * @throws EngineException if the roster cannot be written; or the transport's own exception
     */
    public synchronized void start(
            Membership membership, List<byte[]> addresses, byte[] token, EngineListener listener) {
        if (closed || runner.isPresent()) {
            throw new IllegalStateException("An engine starts once.");
        }
        try {
            files.writeRoster(membership);
        } catch (IOException e) {
            throw new EngineException("Cannot write the roster in " + config.directory() + ": " + e.getMessage(), e);
        }
        EngineRunner started = new EngineRunner(config, membership, files, algorithms, transport, acceptor, listener);
        runner = Optional.of(started);
        started.start(peers -> connect(membership.self(), addresses, token, peers));
    }

    /** Starts the transport, and lends it to the caller until {@link #start}. The engine uses no tag from 2^62 on. */
    public synchronized Transport connect(
            int self, List<byte[]> addresses, byte[] token, Transport.PeerListener peers) {
        boolean first = peerListener == null;
        peerListener = peers;
        if (first) {
            transport.start(
                    self,
                    addresses,
                    token,
                    (peer, reason) -> requireNonNull(peerListener).peerFailed(peer, reason));
        }
        return transport;
    }

    /** A rank's process is gone. {@code how} completes "Rank 3 ...". Calls that need it fail, at any pod. */
    public void rankExited(int rank, String how) {
        runner.ifPresent(started -> started.rankExited(rank, how));
    }

    /** Fails every pending and later call. Connections stay open, so that other pods do not see a broken link. */
    public void abort(String reason) {
        runner.ifPresent(started -> started.abort(reason));
    }

    /** Whether a rank has made a call that involves other ranks, and that the engine has served or is serving. */
    public boolean hasSeenCall() {
        return runner.filter(EngineRunner::hasSeenCall).isPresent();
    }

    /** The state now; or the last one known, if the engine has ended or does not answer within a second. */
    public EngineSnapshot snapshot() {
        return runner.map(EngineRunner::snapshot).orElse(Snapshots.EMPTY);
    }

    /** A rank's last 256 calls, the oldest first; none if the engine does not answer within a second. */
    public List<RecordedCall> recentCalls(int rank) {
        return runner.map(started -> started.recentCalls(rank)).orElse(List.of());
    }

    /** Disconnects the ranks, closes the transport and removes the attempt's files. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (runner.isEmpty()) {
            transport.close();
        } else if (!runner.get().stop()) {
            // Unmapping memory under a thread that still runs would crash the process.
            return;
        }
        acceptor.close();
        files.close();
    }
}
