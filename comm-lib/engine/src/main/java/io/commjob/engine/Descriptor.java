package io.commjob.engine;

import io.commjob.channel.Fields;
import io.commjob.channel.RingReader;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A submission, copied out of shared memory so that the client cannot change it between its check and its use. */
final class Descriptor {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Fields copy = new Fields(Slot.BYTES);
    short type;
    byte[] attached = new byte[0];
    int attachedBytes;
    boolean damaged;

    void take(RingReader ring) {
        copy = ring.record();
        type = ring.type();
        attached = ring.payload();
        attachedBytes = ring.payloadBytes();
        damaged = ring.isMalformed();
        ring.advance();
    }

    int request() {
        return copy.getInt(Submission.REQUEST_AT);
    }

    int communicator() {
        return copy.getInt(Submission.COMMUNICATOR_AT);
    }

    int kind() throws Refusal {
        return code(Submission.KIND_AT, Signature.KINDS.length, "collective");
    }

    int element() throws Refusal {
        return code(Submission.ELEMENT_AT, Signature.TYPES.length, "element type");
    }

    int operator() throws Refusal {
        return code(Submission.OPERATOR_AT, Signature.OPERATORS.length, "reduction");
    }

    boolean has(int flag) {
        return (copy.getByte(Submission.FLAGS_AT) & flag) != 0;
    }

    int peer() {
        return copy.getInt(Submission.PEER_AT);
    }

    int tag() {
        return copy.getInt(Submission.TAG_AT);
    }

    long timeoutMs() {
        return copy.getLong(Submission.TIMEOUT_MS_AT);
    }

    long value() {
        return copy.getLong(Submission.VALUE_AT);
    }

    long operandField(int operandAt, int fieldAt) {
        return copy.getLong(operandAt + fieldAt);
    }

    long attachedLong(int index) {
        return (long) LONGS.get(attached, index * Long.BYTES);
    }

    MemorySegment attachment() {
        return MemorySegment.ofArray(attached).asSlice(0, attachedBytes);
    }

    private int code(int at, int known, String what) throws Refusal {
        int code = copy.getByte(at);
        if (code >= known) {
            throw Refusal.invalid("This sidecar knows no " + what + " with the number " + code + ".");
        }
        return code;
    }
}
