package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.engine.api.RecordedCall.Outcome;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One rank's call that involves others. It is answered once and released once; the two are apart only when it
 * fails while its memory is still in use.
 */
final class Call extends Chain.Link<Call> {
    private static final long LONGEST_TIMEOUT_NS = TimeUnit.DAYS.toNanos(3650);
    private static final int KEPT_TABLE_ENTRIES = 512;

    final Signature signature = new Signature();
    final Operand input = new Operand();
    final Operand output = new Operand();

    @SuppressWarnings("NullAway.Init") // Set by begin().
    ClientSession session;

    @SuppressWarnings("NullAway.Init")
    Member member;

    int request;
    int operation;

    /** A collective's number in its communicator, or the id of a send's transfer. */
    long sequence;

    /** The group's rank at the other end of a message, as asked for and later as matched. */
    int peer;

    int tag;
    /** How many a put or get has, in the table of its operand. */
    int pieces;

    /** Whether it only lends a region to a put or get: no rank has made it, and none hears of it. */
    boolean standsIn;

    boolean inPlace;

    /** Whether it is a receive or probe that waits for a message. */
    boolean unmatched;

    /** What moves its data, once it is matched. */
    @Nullable
    Run run;

    long submittedNs;
    long timeoutNs;

    /** How much of the output it writes, the length of its message, or what a put or get moves. */
    long resultBytes;

    private final Parts parts;
    private final long[][] tables = {new long[0], new long[0]};
    private long tableBytes;
    private long recorded;
    private boolean answered;

    Call(Parts parts) {
        this.parts = parts;
    }

    void begin(ClientSession from, Member on, Descriptor descriptor) {
        session = from;
        member = on;
        request = descriptor.request();
        submittedNs = parts.nowNs;
        long timeoutMs = descriptor.timeoutMs();
        timeoutNs = Math.min(
                LONGEST_TIMEOUT_NS,
                timeoutMs > 0
                        ? TimeUnit.MILLISECONDS.toNanos(timeoutMs)
                        : TimeUnit.NANOSECONDS.convert(parts.config.timeout()));
        signature.clear();
        run = null;
        inPlace = false;
        unmatched = false;
        answered = false;
        standsIn = false;
        resultBytes = 0;
    }

    void standIn(Region region, int putOrGet) {
        session = region.session;
        member = region.owner;
        operation = putOrGet;
        peer = -1;
        standsIn = true;
        answered = true;
        (putOrGet == Operation.PUT ? output : input).share(region.memory);
    }

    /** Room for the table of the input (0) or the output (1). */
    long[] table(int side, int entries) throws Refusal {
        session.chargeTables((long) entries * Long.BYTES);
        tableBytes += (long) entries * Long.BYTES;
        if (tables[side].length < entries) {
            tables[side] = new long[entries];
        }
        return tables[side];
    }

    /** Call once it has passed its checks: from here on it must be answered. */
    void accept() {
        session.track(this);
        recorded = session.rank.recorder.begin(this, member.context.name, jobPeer());
    }

    long bytes() {
        boolean moved = operation == Operation.PUT
                || operation == Operation.GET
                || (operation == Operation.RECEIVE && answered);
        return moved ? resultBytes : Math.max(input.bytes, output.bytes);
    }

    /** The job's rank at the other end of a message, or -1. */
    int jobPeer() {
        return Operation.isCollective(operation) || peer < 0 ? -1 : member.context.jobRank(peer);
    }

    String describe() {
        return Operation.isCollective(operation)
                ? Operation.describeCollective(operation, sequence, member.context.name)
                : Operation.describeMessage(operation, jobPeer(), tag, member.context.name);
    }

    /** For a call that is no collective. */
    String timedOut() {
        return "Rank " + member.local.rank + "'s " + describe() + " timed out after " + Job.seconds(timeoutNs);
    }

    void succeed() {
        Replies.Draft reply = answer(Outcome.COMPLETED);
        parts.statistics.completed(operation, bytes(), parts.nowNs - submittedNs);
        reply.value = resultBytes;
        reply.offset = sequence;
        reply.source = peer;
        reply.tag = tag;
        reply.element = signature.typeCode;
        session.replies.post();
        release();
    }

    void fail(Failure failure) {
        report(failure, 0);
        release();
    }

    /** Answers now, though the transport or the client still holds its memory; {@link #fail} it later. */
    void failInQuarantine(Failure failure) {
        input.quarantine();
        output.quarantine();
        report(failure, Reply.FLAG_QUARANTINED);
    }

    void release() {
        input.clear();
        output.clear();
        session.refundTables(tableBytes);
        tableBytes = 0;
        for (int side = 0; side < tables.length; side++) {
            if (tables[side].length > KEPT_TABLE_ENTRIES) {
                tables[side] = new long[0];
            }
        }
        parts.calls.giveBack(this);
    }

    private void report(Failure failure, int flags) {
        if (answered) {
            return;
        }
        if (failure.error() != Errors.CANCELLED) {
            parts.statistics.failed(operation);
        }
        if (failure.concernsJob()) {
            parts.listener.callFailed(
                    session.rank.rank, failure.culprit(), failure.error() == Errors.TIMEOUT, failure.text());
        }
        Replies.Draft reply = answer(Outcome.FAILED);
        reply.failure = failure;
        reply.flags = flags;
        session.replies.post();
    }

    private Replies.Draft answer(Outcome outcome) {
        answered = true;
        session.untrack(this);
        session.rank.recorder.end(recorded, outcome, parts.nowNs);
        if (Operation.isCollective(operation)) {
            session.rank.waitedNs += parts.nowNs - submittedNs;
        }
        return session.replies.draft(Reply.DONE, request);
    }
}
