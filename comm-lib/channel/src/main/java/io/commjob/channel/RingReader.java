package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** The consuming end of a ring, for one thread at a time. It joins fragments, and trusts nothing in the file. */
public final class RingReader {
    private static final int KEPT_BYTES = 4096;

    private final Fields record = new Fields(Slot.BYTES);
    private final MemorySegment file;
    private final int start;
    private final int slots;
    private final int takenAt;
    private final int attachedLimit;
    private long taken;
    private short type;
    private byte[] attached = new byte[0];
    private int attachedBytes;
    private boolean damaged;

    private RingReader(MemorySegment file, int start, int slots, int takenAt, int attachedLimit) {
        this.file = file;
        this.start = start;
        this.slots = slots;
        this.takenAt = takenAt;
        this.attachedLimit = attachedLimit;
    }

    public static RingReader submissions(MemorySegment file) {
        return new RingReader(
                file,
                SessionLayout.SUBMISSIONS_AT,
                SessionLayout.SUBMISSION_SLOTS,
                SessionLayout.SUBMISSIONS_TAKEN_AT,
                Limits.ATTACHED_BYTES);
    }

    public static RingReader replies(MemorySegment file) {
        return new RingReader(
                file,
                SessionLayout.REPLIES_AT,
                SessionLayout.REPLY_SLOTS,
                SessionLayout.REPLIES_TAKEN_AT,
                Limits.TEXT_BYTES);
    }

    /** Whether anything waits, be it only a fragment. It changes nothing, so any thread may ask. */
    public boolean isReady() {
        long position = taken;
        return (int) SessionLayout.readLong(file, slotOf(position)) == (int) (position + 1);
    }

    /** Copies the next record out, if it has come, after the fragments ahead of it: at most a ring's worth. */
    public boolean peek() {
        for (int i = 0; i < slots && isReady(); i++) {
            long at = slotOf(taken);
            record.load(file, at);
            type = (short) record.getInt(Slot.TYPE_AT);
            if (type != Slot.FRAGMENT) {
                return true;
            }
            append(at, (short) record.getInt(Slot.FRAGMENT_BYTES_AT));
            SessionLayout.publishLong(file, takenAt, ++taken);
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

    /** The array whose first {@link #attachedBytes} came in that record's fragments. */
    public byte[] attached() {
        return attached;
    }

    public int attachedBytes() {
        return attachedBytes;
    }

    /** Whether that record's fragments were malformed or over the limit. */
    public boolean isDamaged() {
        return damaged;
    }

    /** How many slots have been taken, fragments included. */
    public long taken() {
        return taken;
    }

    /** Gives that record's slot back. */
    public void advance() {
        attachedBytes = 0;
        damaged = false;
        if (attached.length > KEPT_BYTES) {
            attached = new byte[0];
        }
        SessionLayout.publishLong(file, takenAt, ++taken);
    }

    private void append(long at, int bytes) {
        if (bytes < 0 || bytes > Slot.MAX_FRAGMENT_BYTES || attachedBytes + bytes > attachedLimit) {
            damaged = true;
            return;
        }
        if (attachedBytes + bytes > attached.length) {
            attached = Arrays.copyOf(attached, Math.max(256, attached.length * 2));
        }
        MemorySegment.copy(file, JAVA_BYTE, at + Slot.FRAGMENT_AT, attached, attachedBytes, bytes);
        attachedBytes += bytes;
    }

    private long slotOf(long position) {
        return start + (position & (slots - 1)) * Slot.BYTES;
    }
}
