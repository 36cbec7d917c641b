package io.commjob.engine.channel;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The sessions of this pod's ranks: opens them, polls them, wakes them and cleans up after them. */
public final class SessionTable {
    /** A field, so that a test can play a later release. */
    int newestVersion = Handshake.VERSION;

    private final EngineConfig config;
    private final Job job;
    private final List<LocalRank> ranks;
    private final EngineListener listener;
    private final Function<ClientSession, ClientSession.Handler> handlers;
    private final List<ClientSession> open = new ArrayList<>();
    private final Set<SharedFile> files = new HashSet<>();
    private int lastId;
    private long heartbeat;

    public SessionTable(
            EngineConfig config,
            Job job,
            List<LocalRank> ranks,
            EngineListener listener,
            Function<ClientSession, ClientSession.Handler> handlers) {
        this.config = config;
        this.job = job;
        this.ranks = ranks;
        this.listener = listener;
        this.handlers = handlers;
    }

    void onHello(ClientSocket socket) {
        int version = socket.hello.getInt(Handshake.HELLO_VERSION_AT);
        int rank = socket.hello.getInt(Handshake.HELLO_RANK_AT);
        try {
            checkHello(version, rank, socket.hello.getInt(Handshake.HELLO_ATTEMPT_AT));
            SharedFile file = createFile(++lastId);
            publishHeader(file.memory, version, rank);
            LocalRank local = ranks.get(job.localIndex(rank));
            local.attached = true;
            open.add(new ClientSession(lastId, version, local, socket, file.memory, () -> closeFile(file), handlers));
            socket.sendWelcome(lastId, null);
        } catch (Refusal refusal) {
            socket.sendWelcome(0, refusal.failure);
            socket.disconnect();
        }
    }

    /** The socket has ended, so the client no longer touches the session's memory. */
    void onDisconnect(ClientSocket socket) {
        open.stream().filter(session -> session.socket == socket).findFirst().ifPresent(session -> {
            open.remove(session);
            if (!session.closed) {
                listener.sessionLost(session.rank.rank);
            }
            session.replies.close();
            session.releaseAll("vanished with its session open");
            session.copies.close();
            session.bounce.end();
        });
    }

    /** Does not wait for the socket's end, since a child of the rank may keep it open. */
    public void onRankExit(LocalRank rank, String how) {
        rank.exit = how;
        open.stream().filter(session -> session.rank == rank).forEach(session -> session.releaseAll(how));
    }

    /** Returns 0 if there was nothing to do. */
    public int poll() {
        int work = 0;
        for (int i = 0; i < open.size(); i++) {
            work += open.get(i).poll();
        }
        return work;
    }

    /** Wakes the sleeping clients that have a new reply, and returns whether any client has one. */
    public boolean flush() {
        boolean replied = false;
        for (int i = 0; i < open.size(); i++) {
            ClientSession session = open.get(i);
            if (session.replies.flush()) {
                replied = true;
                if (SessionLayout.needsDoorbell(session.file, SessionLayout.CLIENT_ASLEEP_AT)) {
                    session.socket.ringDoorbell();
                }
            }
        }
        return replied;
    }

    /** Brings traces and metrics up to date with the calls that the clients have finished themselves. */
    public void readCallLogs() {
        for (int i = 0; i < open.size(); i++) {
            open.get(i).handler.readCallLog();
        }
    }

    public boolean hasReplyBacklog() {
        for (int i = 0; i < open.size(); i++) {
            if (open.get(i).replies.backlog() > 0) {
                return true;
            }
        }
        return false;
    }

    /** Asks the clients to ring the doorbell, and returns false if one has submitted meanwhile. */
    public boolean announceAsleep() {
        for (int i = 0; i < open.size(); i++) {
            SessionLayout.publishInt(open.get(i).file, SessionLayout.SIDECAR_ASLEEP_AT, 1);
        }
        VarHandle.fullFence();
        for (int i = 0; i < open.size(); i++) {
            if (open.get(i).submissions.isReady()) {
                return false;
            }
        }
        return true;
    }

    public void announceAwake() {
        for (int i = 0; i < open.size(); i++) {
            SessionLayout.announceAwake(open.get(i).file, SessionLayout.SIDECAR_ASLEEP_AT);
        }
    }

    public void publishHeartbeat() {
        heartbeat++;
        for (int i = 0; i < open.size(); i++) {
            SessionLayout.publishLong(open.get(i).file, SessionLayout.HEARTBEAT_AT, heartbeat);
        }
    }

    /** Unmaps the sessions' files, so the transport must have been closed. */
    public void close(Failure reason) {
        open.forEach(session -> session.publishCloseReason(reason));
        open.clear();
        List.copyOf(files).forEach(this::closeFile);
    }

    private void checkHello(int version, int rank, int attempt) throws Refusal {
        if (version < Handshake.OLDEST_VERSION || version > newestVersion) {
            throw new Refusal(
                    Errors.NO_SIDECAR,
                    "This client speaks channel version " + version + ", but the sidecar only up to " + newestVersion
                            + ": upgrade CommJob, or use the client that it puts into the pod.");
        }
        if (attempt != config.attempt()) {
            throw new Refusal(
                    Errors.ABORTED,
                    "This process belongs to attempt " + attempt + ", but the job is at attempt " + config.attempt()
                            + ".");
        }
        if (rank < config.firstRank() || rank - config.firstRank() >= config.ranks()) {
            throw Refusal.invalid("Rank " + rank + " is not of this pod, which has ranks " + config.firstRank() + " to "
                    + (config.firstRank() + config.ranks() - 1)
                    + ": set ranksPerPod to the number of processes that each pod starts.");
        }
        if (job.abortCause != null) {
            throw new Refusal(job.abortCause);
        }
        int limit = 64 + 8 * config.ranks();
        if (files.size() >= limit) {
            throw new Refusal(Errors.LIMIT, "This pod has " + limit + " sessions open, which is its limit.");
        }
    }

    private void publishHeader(MemorySegment file, int version, int rank) {
        int timeoutMs = Math.clamp(config.frozenAfter().toMillis(), 1000, Integer.MAX_VALUE);
        SessionLayout.publishInt(file, SessionLayout.RANK_AT, rank);
        SessionLayout.publishInt(file, SessionLayout.WORLD_SIZE_AT, job.size);
        SessionLayout.publishInt(file, SessionLayout.LOCAL_RANK_AT, job.localIndex(rank));
        SessionLayout.publishInt(file, SessionLayout.HEARTBEAT_TIMEOUT_MS_AT, timeoutMs);
        // The client's version, not ours: a client accepts no other.
        SessionLayout.publishInt(file, SessionLayout.VERSION_AT, version);
    }

    private SharedFile createFile(int id) throws Refusal {
        Path path = ChannelFiles.session(ChannelFiles.attempt(config.directory(), config.attempt()), id);
        try {
            SharedFile file = new SharedFile(path, SessionLayout.FILE_BYTES);
            files.add(file);
            return file;
        } catch (IOException e) {
            throw new Refusal(
                    Errors.OUT_OF_MEMORY,
                    "The sidecar cannot make a session's file in " + config.directory() + ": " + e.getMessage() + ".");
        }
    }

    private void closeFile(SharedFile file) {
        files.remove(file);
        file.close();
    }
}
