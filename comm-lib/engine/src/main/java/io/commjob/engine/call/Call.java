package io.commjob.engine.call;

import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.base.Signature;
import io.commjob.engine.channel.ClientSession;
import io.commjob.engine.channel.Descriptor;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's call that involves other ranks: its arguments and how far it has come. {@link CallTable} pools calls and
 * writes their replies.
 */
public final class Call extends IntrusiveQueue.Node<Call> {
    /** A call that has waited this long starts to ask other pods why. */
    public static final long SLOW_AFTER_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** What moves the data of a matched call. */
    public interface Progress {
        /** When data last moved. */
        long progressNs();

        /** The job's ranks that it needs next. */
        List<Integer> waitingFor();

        /** Fails the communicator because no data has moved for too long. {@code timedOut} starts the error. */
        void timeOut(String timedOut);
    }

    public final Signature signature = new Signature();
    public final Operand input = new Operand(Submission.INPUT_AT);
    public final Operand output = new Operand(Submission.OUTPUT_AT);

    @SuppressWarnings("NullAway.Init") // Set by the table on each use.
    public ClientSession session;

    @SuppressWarnings("NullAway.Init")
    public Member member;

    /** The client's number for the call. */
    public int request;

    /** See {@link Operation}. */
    public int operation;

    /** A collective's number in its communicator, or the id of the transfer or attachment that the call starts. */
    public long sequence;

    /** The group's rank at the other end of a message: first as asked for, and later as matched. */
    public int peer;

    public int tag;

    /** How many pieces a put or get has in the table of its operand. */
    public int pieces;

    /** Whether it is the target's side of a put or get. No rank has made such a call, and it gets no reply. */
    public boolean passive;

    public boolean inPlace;

    /** Whether its client can reduce its input into a partial result. */
    public boolean canCombine;

    /** Whether it is a receive or probe that waits for a message. */
    public boolean unmatched;

    /** Set while its data moves. */
    public @Nullable Progress pipeline;

    /** Set once it waits for a match or an answer. A put, get or flush that waits for its turn has no deadline. */
    public @Nullable Consumer<Call> onTimeout;

    long submittedNs;
    public long timeoutNs;

    /** How much of the output it writes, the length of its message, or what a put or get moves. */
    public long resultBytes;

    long recorderEntry;
    boolean replied;

    private final CallTable table;

    Call(CallTable table) {
        this.table = table;
    }

    /** Takes the input or the output from the descriptor, once the signature has its element type. */
    public void bind(Operand operand, Descriptor descriptor) throws Refusal {
        operand.bind(descriptor, session);
        if (operand.bytes % signature.type().bytes() != 0) {
            throw Refusal.invalid(operand.bytes + " bytes are not a whole number of "
                    + signature.type().label() + " elements.");
        }
    }

    long bytes() {
        boolean moved =
                operation == Operation.PUT || operation == Operation.GET || (operation == Operation.RECEIVE && replied);
        return moved ? resultBytes : Math.max(input.bytes, output.bytes);
    }

    /** The job's rank at the other end of a message, or -1. */
    public int jobPeer() {
        return Operation.isCollective(operation) || peer < 0 ? -1 : member.communicator.jobRank(peer);
    }

    public String describe() {
        return Operation.isCollective(operation)
                ? Operation.describeCollective(operation, sequence, member.communicator.name)
                : Operation.describeMessage(operation, jobPeer(), tag, member.communicator.name);
    }

    public long waitedNs() {
        return table.clock.elapsedNs(submittedNs);
    }

    /** How long neither it nor the queue that it waits in has moved. For a collective, ask its monitor instead. */
    public long stalledNs() {
        if (pipeline != null) {
            return table.clock.elapsedNs(pipeline.progressNs());
        }
        Member.Queue queue;
        if (operation == Operation.SEND) {
            queue = Member.Queue.SENDS;
        } else {
            queue = unmatched ? Member.Queue.RECEIVES : Member.Queue.ONE_SIDED;
        }
        return table.clock.elapsedNs(member.queueMovedNs(peer, queue, submittedNs));
    }

    /** Never true for a collective, whose monitor agrees on the deadline with the other pods. */
    boolean isOverdue() {
        boolean timed = pipeline == null ? onTimeout != null : !Operation.isCollective(operation);
        return timed && member.communicator.failure == null && stalledNs() >= timeoutNs;
    }

    void expire() {
        if (pipeline != null) {
            pipeline.timeOut(describeTimeout());
        } else if (onTimeout != null) {
            onTimeout.accept(this);
        }
    }

    /** Fails its communicator. The error puts {@code awaited}, such as "the sidecar of ", before the culprit. */
    public void timeOut(String awaited, int culprit) {
        String detail = culprit < 0 ? "" : " waiting for " + awaited + member.communicator.job.describe(culprit);
        member.communicator.fail(new Failure(Errors.TIMEOUT, describeTimeout() + detail + ".", culprit));
    }

    public void succeed() {
        table.replySuccess(this);
        release();
    }

    public void fail(Failure failure) {
        table.replyFailure(this, failure, 0);
        release();
    }

    /** Replies now, though the transport or the client still uses its memory. Call {@link #fail} once they are done. */
    public void failInQuarantine(Failure failure) {
        input.quarantine();
        output.quarantine();
        table.replyFailure(this, failure, Reply.FLAG_QUARANTINED);
    }

    /** Unpins its memory and returns it to the pool, with no reply. */
    public void release() {
        input.clear();
        output.clear();
        table.pool.release(this);
    }

    private String describeTimeout() {
        return "Rank " + member.local.rank + "'s " + describe() + " timed out after " + LoopClock.seconds(timeoutNs);
    }
}
