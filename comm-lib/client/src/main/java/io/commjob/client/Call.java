package io.commjob.client;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One submission and its result. Calls are reused, so that a blocking one allocates nothing. */
final class Call implements BooleanSupplier {
    final int number;
    final Operand input = new Operand();
    final Operand output = new Operand();

    short type;
    int communicator;
    int kind;
    int element;
    int operator;
    int flags;
    int peer;
    int tag;
    long timeoutMs;
    long value;
    long offset;
    boolean outputHasGaps;
    MemorySegment attached = MemorySegment.NULL;
    MemorySegment alsoAttached = MemorySegment.NULL;

    /** Set for an async call, which then goes back to its table as soon as it ends. */
    @Nullable
    Request request;

    @Nullable
    CommJobException failure;

    boolean quarantined;
    volatile boolean pending;

    private final MemorySegment piece = MemorySegment.ofArray(new long[Submission.PIECE_BYTES / Long.BYTES]);

    Call(int number) {
        this.number = number;
    }

    /** Whether a submitted call has ended. */
    @Override
    public boolean getAsBoolean() {
        return !pending;
    }

    void reset(short newType) {
        type = newType;
        communicator = 0;
        kind = 0;
        element = 0;
        operator = 0;
        flags = 0;
        peer = 0;
        tag = 0;
        timeoutMs = 0;
        value = 0;
        outputHasGaps = false;
        attached = MemorySegment.NULL;
        alsoAttached = MemorySegment.NULL;
        request = null;
        failure = null;
        quarantined = false;
    }

    /** Attaches the table of a put or get that has one piece, at the start of its buffer. */
    void attachPiece(long regionOffset, long count) {
        piece.setAtIndex(JAVA_LONG, 1, regionOffset);
        piece.setAtIndex(JAVA_LONG, 2, count);
        attached = piece;
    }

    void write(Fields record) {
        record.setInt(Submission.REQUEST_AT, number);
        record.setInt(Submission.COMMUNICATOR_AT, communicator);
        record.setByte(Submission.KIND_AT, kind);
        record.setByte(Submission.ELEMENT_AT, element);
        record.setByte(Submission.OPERATOR_AT, operator);
        record.setByte(Submission.FLAGS_AT, flags);
        record.setInt(Submission.PEER_AT, peer);
        record.setInt(Submission.TAG_AT, tag);
        record.setLong(Submission.TIMEOUT_MS_AT, timeoutMs);
        record.setLong(Submission.VALUE_AT, value);
        input.write(record, Submission.INPUT_AT);
        output.write(record, Submission.OUTPUT_AT);
    }

    void readResult(Fields record) {
        value = record.getLong(Reply.VALUE_AT);
        offset = record.getLong(Reply.OFFSET_AT);
        peer = record.getInt(Reply.SOURCE_AT);
        tag = record.getInt(Reply.TAG_AT);
        element = record.getInt(Reply.ELEMENT_AT);
        quarantined = (record.getInt(Reply.FLAGS_AT) & Reply.FLAG_QUARANTINED) != 0;
    }

    /** The message that a receive or probe found. */
    Status status() {
        DataType found = DataType.of(element);
        return new Status(peer, tag, found, value / found.bytes());
    }
}
