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
    /** A reply's fields, as {@link Reply} names them. */
    public static final class Draft {
        short type;
        int request;
        public long value;
        public long offset;
        public int source;
        public int tag;
        public int element;
        public int flags;
        long copy;
        long stagingOffset;

        @Nullable
        public Failure failure;
    }

    private final RingWriter ring;
    private final Fields record = new Fields(Slot.BYTES);
    private final ArrayDeque<Draft> overflow = new ArrayDeque<>();
    private Draft draft = new Draft();
    private boolean published;
    private boolean closed;

    ReplyWriter(MemorySegment file) {
        ring = new RingWriter(file, Ring.REPLIES);
    }

    /** The next reply, to fill in and {@link #post}. */
    public Draft draft(short type, int request) {
        draft.type = type;
        draft.request = request;
        draft.value = 0;
        draft.flags = 0;
        draft.failure = null;
        return draft;
    }

    public void post() {
        if (!closed && (!overflow.isEmpty() || !write(draft))) {
            overflow.add(draft);
            draft = new Draft();
        }
    }

    public void done(int request, long value) {
        draft(Reply.DONE, request).value = value;
        post();
    }

    public void refuse(int request, Failure failure) {
        draft(Reply.DONE, request).failure = failure;
        post();
    }

    /** Writes queued replies, and returns whether anything was published since the last flush. */
    boolean flush() {
        while (!overflow.isEmpty() && write(overflow.getFirst())) {
            overflow.removeFirst();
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

    private boolean write(Draft reply) {
        Failure failure = reply.failure;
        if (failure == null ? !ring.hasRoom(1) : !writeText(failure)) {
            return false;
        }
        record.setInt(Reply.REQUEST_AT, reply.request);
        record.setInt(Reply.ERROR_AT, failure == null ? Errors.NONE : failure.error());
        record.setLong(Reply.VALUE_AT, reply.value);
        record.setLong(Reply.OFFSET_AT, reply.offset);
        record.setInt(Reply.SOURCE_AT, reply.source);
        record.setInt(Reply.TAG_AT, reply.tag);
        record.setInt(Reply.ELEMENT_AT, reply.element);
        record.setInt(Reply.FLAGS_AT, reply.flags);
        record.setLong(Reply.COPY_AT, reply.copy);
        record.setLong(Reply.STAGING_OFFSET_AT, reply.stagingOffset);
        ring.publish(reply.type, record);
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
