package io.commjob.engine;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The sessions of this pod's ranks: admits them, polls them, wakes them and cleans up after them. */
final class Sessions {
    private final Parts parts;
    private final Dispatcher dispatcher;
    private final List<ClientSession> open = new ArrayList<>();
    private final Set<SharedFile> files = new HashSet<>();
    private final int limit;
    private int lastId;
    private long heartbeat;

    Sessions(Parts parts) {
        this.parts = parts;
        dispatcher = new Dispatcher(parts);
        limit = 64 + 8 * parts.config.ranks();
    }

    List<ClientSession> all() {
        return open;
    }

    void admit(Doorman.Visitor visitor, int version, int rank, int attempt) {
        try {
            check(version, rank, attempt);
            SharedFile file = createFile(++lastId);
            LocalRank local = parts.local(rank);
            local.attached = true;
            files.add(file);
            open.add(new ClientSession(parts, local, visitor, file, () -> {
                files.remove(file);
                file.close();
            }));
            visitor.welcome(lastId, null);
        } catch (Refusal refusal) {
            visitor.welcome(0, refusal.failure);
            visitor.hangUp();
        }
    }

    /** The socket has ended, so the client touches the session's memory no more. */
    void dismiss(Doorman.Visitor visitor) {
        open.stream().filter(session -> session.socket == visitor).findFirst().ifPresent(session -> {
            open.remove(session);
            if (!session.saidGoodbye) {
                parts.listener.sessionLost(session.rank.rank);
            }
            session.replies.shut();
            session.freeAll("vanished with its session open");
            session.copies.shut();
            session.bounce.end();
        });
    }

    /** Returns 0 if there was nothing to do. */
    int poll() {
        int work = 0;
        for (int i = 0; i < open.size(); i++) {
            work += dispatcher.poll(open.get(i));
        }
        return work;
    }

    /** Wakes the clients that sleep on a new reply, and returns whether any has one. */
    boolean flush() {
        boolean replied = false;
        for (int i = 0; i < open.size(); i++) {
            ClientSession session = open.get(i);
            if (session.replies.flush()) {
                replied = true;
                if (SessionLayout.needsDoorbell(session.file, SessionLayout.CLIENT_ASLEEP_AT)) {
                    session.socket.ring();
                }
            }
        }
        return replied;
    }

    boolean hasWaitingReplies() {
        for (int i = 0; i < open.size(); i++) {
            if (open.get(i).replies.waiting() > 0) {
                return true;
            }
        }
        return false;
    }

    /** Tells the clients to ring. Returns false if one has submitted meanwhile. Either way, {@link #wake} follows. */
    boolean fallAsleep() {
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

    void wake() {
        for (int i = 0; i < open.size(); i++) {
            SessionLayout.announceAwake(open.get(i).file, SessionLayout.SIDECAR_ASLEEP_AT);
        }
    }

    void beat() {
        heartbeat++;
        for (int i = 0; i < open.size(); i++) {
            SessionLayout.publishLong(open.get(i).file, SessionLayout.HEARTBEAT_AT, heartbeat);
        }
    }

    /** Call once the transport has let go of all memory. */
    void close(Failure lastWords) {
        open.forEach(session -> session.leaveLastWords(lastWords));
        open.clear();
        files.forEach(SharedFile::close);
        files.clear();
    }

    private void check(int version, int rank, int attempt) throws Refusal {
        EngineConfig config = parts.config;
        if (version < 1 || version > Handshake.VERSION) {
            throw new Refusal(
                    Errors.NO_SIDECAR,
                    "This client speaks channel version " + version + ", but the sidecar only up to "
                            + Handshake.VERSION + ": upgrade CommJob, or use the client that it puts into the pod.");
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
        if (parts.aborted != null) {
            throw new Refusal(parts.aborted);
        }
        if (files.size() >= limit) {
            throw new Refusal(Errors.LIMIT, "This pod has " + limit + " sessions open, which is its limit.");
        }
    }

    private SharedFile createFile(int id) throws Refusal {
        try {
            return new SharedFile(
                    ChannelFiles.session(ChannelFiles.attempt(parts.config.directory(), parts.config.attempt()), id),
                    SessionLayout.FILE_BYTES);
        } catch (IOException e) {
            throw new Refusal(
                    Errors.OUT_OF_MEMORY,
                    "The sidecar cannot make a session's file in " + parts.config.directory() + ": " + e.getMessage()
                            + ".");
        }
    }
}
