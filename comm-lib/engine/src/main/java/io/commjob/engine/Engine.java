package io.commjob.engine;

import io.commjob.channel.ChannelFiles;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.Transport;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serves one pod's ranks for one attempt. Any thread may call it, and no call waits longer than a few seconds. */
public final class Engine implements AutoCloseable {
    private static final EngineSnapshot NOT_STARTED =
            new EngineSnapshot(List.of(), List.of(), List.of(), List.of(), List.of());

    private final EngineConfig config;
    private final Transport transport;
    private final AlgorithmTable algorithms;
    private final AttemptFiles files;
    private final Doorman doorman;
    private volatile @Nullable Service service;
    private boolean closed;

    private Engine(
            EngineConfig config, Transport transport, AlgorithmTable algorithms, AttemptFiles files, Doorman doorman) {
        this.config = config;
        this.transport = transport;
        this.algorithms = algorithms;
        this.files = files;
        this.doorman = doorman;
    }

    /**
     * Allocates the arenas and binds the socket. The engine owns the transport from here on, also if this fails.
     *
     * @throws EngineException if the rules are wrong or the volume has no room
     */
    public static Engine prepare(EngineConfig config, Transport transport) {
        AttemptFiles files = null;
        try {
            AlgorithmTable algorithms = AlgorithmTable.parse(config.algorithms());
            files = new AttemptFiles(config);
            return new Engine(
                    config, transport, algorithms, files, new Doorman(ChannelFiles.socket(config.directory())));
        } catch (IllegalArgumentException e) {
            transport.close();
            throw new EngineException(String.valueOf(e.getMessage()), e);
        } catch (IOException e) {
            transport.close();
            if (files != null) {
                files.close();
            }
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
        if (closed || service != null) {
            throw new IllegalStateException("An engine starts once.");
        }
        try {
            files.writeRoster(membership);
        } catch (IOException e) {
            throw new EngineException("Cannot write the roster in " + config.directory() + ": " + e.getMessage(), e);
        }
        Service started = new Service(config, membership, files.ranks, algorithms, transport, doorman, listener);
        service = started;
        started.start(addresses, token);
    }

    /** A rank's process is gone. {@code how} completes "rank 3 ...". Calls that need it fail, at any pod. */
    public void rankExited(int rank, String how) {
        Service current = service;
        if (current != null) {
            current.rankExited(rank, how);
        }
    }

    /** Fails every pending and later call. Close only later, so that other pods hear the real cause first. */
    public void abort(String reason) {
        Service current = service;
        if (current != null) {
            current.abort(reason);
        }
    }

    /** The state now; or the last one known, if the engine has ended or does not answer within a second. */
    public EngineSnapshot snapshot() {
        Service current = service;
        return current == null ? NOT_STARTED : current.snapshot().orElse(NOT_STARTED);
    }

    /** A rank's last 256 calls, the oldest first; none if the engine does not answer within a second. */
    public List<RecordedCall> recentCalls(int rank) {
        Service current = service;
        return current == null ? List.of() : current.recentCalls(rank);
    }

    /** Hangs up on the ranks, closes the transport and removes the attempt's files. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        Service current = service;
        if (current == null) {
            transport.close();
        } else if (!current.stop()) {
            // Unmapping memory under a thread that still runs would crash the process.
            return;
        }
        doorman.close();
        files.close();
    }
}
