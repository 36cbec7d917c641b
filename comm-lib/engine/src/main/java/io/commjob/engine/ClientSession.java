package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.RingReader;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.memory.Lease;
import io.commjob.engine.memory.SharedFile;
import java.lang.foreign.MemorySegment;
import java.util.Collection;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/** The engine's end of one session, and what the session holds. */
final class ClientSession {
    private static final long TABLE_BYTES_LIMIT = 16 << 20;

    final LocalRank rank;
    final Doorman.Visitor socket;
    final MemorySegment file;
    final RingReader submissions;
    final Replies replies;
    final Copies copies;

    /** Stands for the whole file, which stays mapped while a call may touch it. */
    final Lease bounce;

    final LongHashSet leases = new LongHashSet();
    final Int2ObjectHashMap<Member> communicators = new Int2ObjectHashMap<>();
    int lastHandle;
    boolean saidGoodbye;

    private final Int2ObjectHashMap<Call> calls = new Int2ObjectHashMap<>();
    private long tableBytes;

    ClientSession(Parts parts, LocalRank rank, Doorman.Visitor socket, SharedFile shared, Runnable unmap) {
        this.rank = rank;
        this.socket = socket;
        file = shared.memory();
        submissions = RingReader.submissions(file);
        replies = new Replies(file);
        copies = new Copies(replies, rank.arena, file.address());
        bounce = new Lease(file.address() + SessionLayout.BOUNCE_AT, SessionLayout.BOUNCE_BYTES, unmap);

        SessionLayout.publishInt(file, SessionLayout.RANK_AT, rank.rank);
        SessionLayout.publishInt(file, SessionLayout.WORLD_SIZE_AT, parts.job.size);
        SessionLayout.publishInt(file, SessionLayout.LOCAL_RANK_AT, rank.rank - parts.config.firstRank());
        SessionLayout.publishInt(
                file,
                SessionLayout.HEARTBEAT_TIMEOUT_MS_AT,
                Math.clamp(parts.config.frozenAfter().toMillis(), 1000, Integer.MAX_VALUE));
        SessionLayout.publishInt(file, SessionLayout.VERSION_AT, Handshake.VERSION);
    }

    void track(Call call) {
        calls.put(call.request, call);
    }

    void untrack(Call call) {
        calls.remove(call.request);
    }

    @Nullable
    Call call(int request) {
        return calls.get(request);
    }

    Collection<Call> calls() {
        return calls.values();
    }

    void chargeTables(long bytes) throws Refusal {
        if (tableBytes + bytes > TABLE_BYTES_LIMIT) {
            throw new Refusal(
                    Errors.LIMIT, "The counts and offsets of this session's pending calls would exceed 16 MiB.");
        }
        tableBytes += bytes;
    }

    void refundTables(long bytes) {
        tableBytes -= bytes;
    }

    /** Leaves its communicators and ends its leases. {@code how} completes "rank 3 ...". */
    void freeAll(String how) {
        for (Member member : List.copyOf(communicators.values())) {
            member.context.leave(member, how);
        }
        communicators.clear();
        leases.forEachLong(rank.arena::end);
        leases.clear();
        rank.recallFreedRegions();
    }

    void leaveLastWords(Failure failure) {
        byte[] text = failure.encodedText();
        file.asSlice(SessionLayout.CLOSE_REASON_AT).copyFrom(MemorySegment.ofArray(text));
        SessionLayout.publishInt(file, SessionLayout.CLOSE_REASON_BYTES_AT, text.length);
    }
}
