package io.commjob.engine;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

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

    private final MemorySegment copy = MemorySegment.ofArray(new long[Slot.BYTES / Long.BYTES]);
    short type;
    byte[] attached = new byte[0];
    int attachedBytes;
    boolean damaged;

    void take(RingReader ring, MemorySegment file, long at) {
        MemorySegment.copy(file, at, copy, 0, Slot.BYTES);
        type = ring.type();
        attached = ring.attached();
        attachedBytes = ring.attachedBytes();
        damaged = ring.isDamaged();
        ring.advance();
    }

    int request() {
        return copy.get(JAVA_INT, Submission.REQUEST_AT);
    }

    int communicator() {
        return copy.get(JAVA_INT, Submission.COMMUNICATOR_AT);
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
        return (copy.get(JAVA_BYTE, Submission.FLAGS_AT) & flag) != 0;
    }

    int peer() {
        return copy.get(JAVA_INT, Submission.PEER_AT);
    }

    int tag() {
        return copy.get(JAVA_INT, Submission.TAG_AT);
    }

    long timeoutMs() {
        return copy.get(JAVA_LONG, Submission.TIMEOUT_MS_AT);
    }

    long value() {
        return copy.get(JAVA_LONG, Submission.VALUE_AT);
    }

    long operandField(int operandAt, int fieldAt) {
        return copy.get(JAVA_LONG, operandAt + fieldAt);
    }

    long attachedLong(int index) {
        return (long) LONGS.get(attached, index * Long.BYTES);
    }

    MemorySegment attachment() {
        return MemorySegment.ofArray(attached).asSlice(0, attachedBytes);
    }

    private int code(int at, int known, String what) throws Refusal {
        int code = Byte.toUnsignedInt(copy.get(JAVA_BYTE, at));
        if (code >= known) {
            throw Refusal.invalid("This sidecar knows no " + what + " with the number " + code + ".");
        }
        return code;
    }
}
