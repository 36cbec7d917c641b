package io.commjob.engine.channel;

import io.commjob.channel.Fields;
import io.commjob.channel.RingReader;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.base.Signature;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A submission, copied out of shared memory so that the client cannot change it between its check and its use. */
public final class Descriptor {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Fields copy = new Fields(Slot.BYTES);
    public short type;
    public byte[] payload = new byte[0];
    public int payloadBytes;
    public boolean malformed;

    void take(RingReader ring) {
        copy = ring.record();
        type = ring.type();
        payload = ring.payload();
        payloadBytes = ring.payloadBytes();
        malformed = ring.isMalformed();
        ring.advance();
    }

    public int request() {
        return copy.getInt(Submission.REQUEST_AT);
    }

    public int communicator() {
        return copy.getInt(Submission.COMMUNICATOR_AT);
    }

    public int kind() throws Refusal {
        return code(Submission.KIND_AT, Signature.KINDS.length, "collective");
    }

    public int element() throws Refusal {
        return code(Submission.ELEMENT_AT, Signature.TYPES.length, "element type");
    }

    public int operator() throws Refusal {
        return code(Submission.OPERATOR_AT, Signature.OPERATORS.length, "reduction");
    }

    public boolean has(int flag) {
        return (copy.getByte(Submission.FLAGS_AT) & flag) != 0;
    }

    public int peer() {
        return copy.getInt(Submission.PEER_AT);
    }

    public int tag() {
        return copy.getInt(Submission.TAG_AT);
    }

    public long timeoutMs() {
        return copy.getLong(Submission.TIMEOUT_MS_AT);
    }

    public long value() {
        return copy.getLong(Submission.VALUE_AT);
    }

    public long operandField(int operandAt, int fieldAt) {
        return copy.getLong(operandAt + fieldAt);
    }

    public long payloadLong(int index) {
        return (long) LONGS.get(payload, index * Long.BYTES);
    }

    private int code(int at, int known, String what) throws Refusal {
        int code = copy.getByte(at);
        if (code >= known) {
            throw Refusal.invalid("This sidecar knows no " + what + " with the number " + code + ".");
        }
        return code;
    }
}
