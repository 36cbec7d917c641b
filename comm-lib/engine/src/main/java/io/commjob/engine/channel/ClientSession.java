package io.commjob.engine.channel;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.Ring;
import io.commjob.channel.RingReader;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.memory.Lease;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Function;
import org.agrona.collections.LongHashSet;

/** The engine's end of one session: its rings, and the buffers that it has allocated. */
public final class ClientSession {
    private static final int MAX_SUBMISSIONS_PER_POLL = 32;
    private static final long MAX_TABLE_BYTES = 16 << 20;

    /** Serves the session's calls and communicators. */
    public interface Handler {
        void onSubmission(Descriptor descriptor);

        void readCallLog();

        /** {@code how} completes "Rank 3 ...". */
        void leaveCommunicators(String how);

        void onBuffersFreed();
    }

    public final int id;

    public final LocalRank rank;
    final ClientSocket socket;
    final MemorySegment file;
    final RingReader submissions;
    public final ReplyWriter replies;
    public final CopyRequests copies;
    public final CallLogReader callLog;

    /** The bounce buffers. This lease keeps the whole file mapped while a call may touch it. */
    public final Lease bounce;

    /** Whether the client has closed the session, as opposed to only its socket. */
    public boolean closed;

    final Handler handler;
    private final int version;
    private final Descriptor descriptor = new Descriptor();
    private final LongHashSet leases = new LongHashSet();
    private long tableBytes;

    ClientSession(
            int id,
            int version,
            LocalRank rank,
            ClientSocket socket,
            MemorySegment file,
            Runnable unmap,
            Function<ClientSession, Handler> handlers) {
        this.id = id;
        this.version = version;
        callLog = new CallLogReader(file);
        this.rank = rank;
        this.socket = socket;
        this.file = file;
        submissions = new RingReader(file, Ring.SUBMISSIONS);
        replies = new ReplyWriter(file);
        copies = new CopyRequests(replies, file.address());
        bounce = new Lease(file.address() + SessionLayout.BOUNCE_AT, SessionLayout.BOUNCE_BYTES, unmap);
        handler = handlers.apply(this);
    }

    public boolean usesMailboxes() {
        return version > 1;
    }

    public boolean mapsOtherArenas() {
        return version > 1;
    }

    int poll() {
        long before = submissions.consumed();
        for (int i = 0; i < MAX_SUBMISSIONS_PER_POLL && submissions.peek(); i++) {
            descriptor.take(submissions);
            handler.onSubmission(descriptor);
        }
        return (int) (submissions.consumed() - before);
    }

    /** Leases a buffer from the rank's arena, and replies with its number and offset. */
    public void allocate(int request, long bytes) throws Refusal {
        long number = rank.arena.lease(bytes, rank.rank);
        leases.add(number);
        Fields reply = replies.draft(request);
        reply.setLong(Reply.VALUE_AT, number);
        reply.setLong(Reply.OFFSET_AT, Objects.requireNonNull(rank.arena.find(number)).address - rank.arena.address);
        replies.post(Reply.DONE, null);
    }

    public void free(long lease) throws Refusal {
        if (!leases.remove(lease)) {
            throw new Refusal(Errors.CLOSED, "The buffer has been closed, or is not of this session.");
        }
        rank.arena.end(lease);
        handler.onBuffersFreed();
    }

    /** Leaves its communicators and frees its buffers. {@code how} completes "Rank 3 ...". */
    public void releaseAll(String how) {
        handler.leaveCommunicators(how);
        leases.forEachLong(rank.arena::end);
        leases.clear();
        handler.onBuffersFreed();
    }

    /** Counts the heap that pending calls use for counts and offsets. A negative amount gives it back. */
    public boolean reserveTableBytes(long bytes) {
        boolean fits = tableBytes + bytes <= MAX_TABLE_BYTES;
        tableBytes += fits ? bytes : 0;
        return fits;
    }

    /** For a client that breaks the protocol, and so could not understand a reply. */
    public void terminate(String why) {
        publishCloseReason(new Failure(Errors.ABORTED, "The sidecar has ended this session: " + why + "."));
        replies.close();
        socket.disconnect();
    }

    void publishCloseReason(Failure failure) {
        byte[] text = failure.encodedText();
        file.asSlice(SessionLayout.CLOSE_REASON_AT).copyFrom(MemorySegment.ofArray(text));
        SessionLayout.publishInt(file, SessionLayout.CLOSE_REASON_BYTES_AT, text.length);
    }
}
