package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The consuming end of a ring, for one thread at a time. It joins fragments, and checks their lengths. */
public final class RingReader {
    private static final int MAX_RETAINED_BYTES = 4096;

    private final Fields record = new Fields(Slot.BYTES);
    private final MemorySegment file;
    private final Ring ring;
    private long consumed;
    private byte[] payload = new byte[0];
    private int payloadBytes;
    private boolean malformed;

    public RingReader(MemorySegment file, Ring ring) {
        this.file = file;
        this.ring = ring;
    }

    /** Whether a record or a fragment is waiting. It changes nothing, so any thread may call it. */
    public boolean isReady() {
        long position = consumed;
        return (int) SessionLayout.readLong(file, ring.slotAt(position)) == (int) (position + 1);
    }

    /** Consumes up to one ring of fragments, and copies out the record after them. False if that has not arrived. */
    public boolean peek() {
        for (int i = 0; i < ring.slots() && isReady(); i++) {
            long at = ring.slotAt(consumed);
            record.load(file, at);
            if (type() != Slot.FRAGMENT) {
                return true;
            }
            append(at, (short) record.getInt(Slot.FRAGMENT_BYTES_AT));
            SessionLayout.publishLong(file, ring.consumedAt(), ++consumed);
        }
        return false;
    }

    /** The record that {@link #peek} found, which the other side can no longer change. */
    public Fields record() {
        return record;
    }

    /** The type of the record that {@link #peek} found. */
    public short type() {
        return (short) record.getInt(Slot.TYPE_AT);
    }

    /** That record's fragments, joined in the first {@link #payloadBytes} of the array. */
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

    /** Frees that record's slot. */
    public void advance() {
        payloadBytes = 0;
        malformed = false;
        if (payload.length > MAX_RETAINED_BYTES) {
            payload = new byte[0];
        }
        SessionLayout.publishLong(file, ring.consumedAt(), ++consumed);
    }

    private void append(long at, int bytes) {
        if (bytes < 0 || bytes > Slot.MAX_FRAGMENT_BYTES || payloadBytes + bytes > ring.maxPayloadBytes()) {
            malformed = true;
            return;
        }
        if (payloadBytes + bytes > payload.length) {
            payload = Arrays.copyOf(payload, Math.max(256, payload.length * 2));
        }
        MemorySegment.copy(file, JAVA_BYTE, at + Slot.FRAGMENT_AT, payload, payloadBytes, bytes);
        payloadBytes += bytes;
    }
}
