package io.commjob.engine.channel;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.Ring;
import io.commjob.channel.RingWriter;
import io.commjob.channel.Slot;
import io.commjob.engine.base.Failure;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Writes a session's reply ring. Replies that do not fit are queued here, so that a slow client delays no other. */
public final class ReplyWriter {
    private record Queued(
            short type, Fields fields, @Nullable Failure failure) {}

    private final RingWriter ring;
    private final Fields draft = new Fields(Slot.BYTES);
    private final ArrayDeque<Queued> overflow = new ArrayDeque<>();
    private boolean published;
    private boolean closed;

    ReplyWriter(MemorySegment file) {
        ring = new RingWriter(file, Ring.REPLIES);
    }

    /** Clears the one reply record. Fill it in, as {@link Reply} lays it out, and {@link #post} it. */
    public Fields draft(int request) {
        draft.clear();
        draft.setInt(Reply.REQUEST_AT, request);
        return draft;
    }

    public void post(short type, @Nullable Failure failure) {
        draft.setInt(Reply.ERROR_AT, failure == null ? Errors.NONE : failure.error());
        if (!closed && (!overflow.isEmpty() || !write(type, draft, failure))) {
            overflow.add(new Queued(type, new Fields(Slot.BYTES).copyFrom(draft), failure));
        }
    }

    public void done(int request, long value) {
        draft(request).setLong(Reply.VALUE_AT, value);
        post(Reply.DONE, null);
    }

    public void refuse(int request, Failure failure) {
        draft(request);
        post(Reply.DONE, failure);
    }

    /** Writes queued replies, and returns whether anything was published since the last flush. */
    boolean flush() {
        Queued next = overflow.peek();
        while (next != null && write(next.type, next.fields, next.failure)) {
            overflow.removeFirst();
            next = overflow.peek();
        }
        boolean any = published;
        published = false;
        return any;
    }

    public int backlog() {
        return overflow.size();
    }

    /** Drops all replies from now on. */
    void close() {
        closed = true;
        published = false;
        overflow.clear();
    }

    private boolean write(short type, Fields fields, @Nullable Failure failure) {
        if (failure == null ? !ring.hasRoom(1) : !writeText(failure)) {
            return false;
        }
        ring.publish(type, fields);
        published = true;
        return true;
    }

    /** Writes the text only if the reply's record fits after it. */
    private boolean writeText(Failure failure) {
        MemorySegment text = MemorySegment.ofArray(failure.encodedText());
        if (!ring.hasRoom(1 + (int) Math.ceilDiv(text.byteSize(), Slot.MAX_FRAGMENT_BYTES))) {
            return false;
        }
        for (long offset = 0; offset < text.byteSize(); ) {
            offset = ring.publishFragment(text, offset);
        }
        return true;
    }
}
