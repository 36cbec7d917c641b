package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The consuming end of a ring, for one thread at a time. It joins fragments, and trusts nothing in the file. */
public final class RingReader {
    private static final int MAX_RETAINED_BYTES = 4096;

    private final Fields record = new Fields(Slot.BYTES);
    private final MemorySegment file;
    private final int start;
    private final int slots;
    private final int consumedAt;
    private final int maxPayloadBytes;
    private long consumed;
    private short type;
    private byte[] payload = new byte[0];
    private int payloadBytes;
    private boolean malformed;

    private RingReader(MemorySegment file, int start, int slots, int consumedAt, int maxPayloadBytes) {
        this.file = file;
        this.start = start;
        this.slots = slots;
        this.consumedAt = consumedAt;
        this.maxPayloadBytes = maxPayloadBytes;
    }

    public static RingReader submissions(MemorySegment file) {
        return new RingReader(
                file,
                SessionLayout.SUBMISSIONS_AT,
                SessionLayout.SUBMISSION_SLOTS,
                SessionLayout.SUBMISSIONS_CONSUMED_AT,
                Limits.MAX_PAYLOAD_BYTES);
    }

    public static RingReader replies(MemorySegment file) {
        return new RingReader(
                file,
                SessionLayout.REPLIES_AT,
                SessionLayout.REPLY_SLOTS,
                SessionLayout.REPLIES_CONSUMED_AT,
                Limits.MAX_TEXT_BYTES);
    }

    /** Whether anything waits, be it only a fragment. It changes nothing, so any thread may ask. */
    public boolean isReady() {
        long position = consumed;
        return (int) SessionLayout.readLong(file, slotOf(position)) == (int) (position + 1);
    }

    /** Copies the next record out, if it has come, after the fragments ahead of it: at most a ring's worth. */
    public boolean peek() {
        for (int i = 0; i < slots && isReady(); i++) {
            long at = slotOf(consumed);
            record.load(file, at);
            type = (short) record.getInt(Slot.TYPE_AT);
            if (type != Slot.FRAGMENT) {
                return true;
            }
            append(at, (short) record.getInt(Slot.FRAGMENT_BYTES_AT));
            SessionLayout.publishLong(file, consumedAt, ++consumed);
        }
        return false;
    }

    /** The record that {@link #peek} found, which the other side can no longer change. */
    public Fields record() {
        return record;
    }

    /** The type of the record that {@link #peek} found. */
    public short type() {
        return type;
    }

    /** The array whose first {@link #payloadBytes} came in that record's fragments. */
    public byte[] payload() {
        return payload;
    }

    public int payloadBytes() {
        return payloadBytes;
    }

    /** Whether that record's fragments were malformed or over the limit. */
    public boolean isMalformed() {
        return malformed;
    }

    /** How many slots have been consumed, fragments included. */
    public long consumed() {
        return consumed;
    }

    /** Gives that record's slot back. */
    public void advance() {
        payloadBytes = 0;
        malformed = false;
        if (payload.length > MAX_RETAINED_BYTES) {
            payload = new byte[0];
        }
        SessionLayout.publishLong(file, consumedAt, ++consumed);
    }

    private void append(long at, int bytes) {
        if (bytes < 0 || bytes > Slot.MAX_FRAGMENT_BYTES || payloadBytes + bytes > maxPayloadBytes) {
            malformed = true;
            return;
        }
        if (payloadBytes + bytes > payload.length) {
            payload = Arrays.copyOf(payload, Math.max(256, payload.length * 2));
        }
        MemorySegment.copy(file, JAVA_BYTE, at + Slot.FRAGMENT_AT, payload, payloadBytes, bytes);
        payloadBytes += bytes;
    }

    private long slotOf(long position) {
        return start + (position & (slots - 1)) * Slot.BYTES;
    }
}
