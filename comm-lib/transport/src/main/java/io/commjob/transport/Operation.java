package io.commjob.transport;

import io.commjob.engine.api.Transport.Completion;
import org.jspecify.annotations.Nullable;

/** One send or receive in flight. {@link Operations} owns and reuses these. */
public final class Operation {
    /** Identifies this operation in native callbacks. */
    public final int id;

    /** The tag as it is on the wire. */
    public long tag;

    public long address;

    /** The length of a send or the capacity of a receive; once done, the length of the message. */
    public long bytes;

    /** The library's own handle, or 0. */
    public long request;

    /** The destination of a send, or {@link Operations#ANY_PEER} for a receive. */
    public int peer;

    @Nullable Completion completion;

    @Nullable String failure;

    boolean finished;

    Operation(int id) {
        this.id = id;
    }

    public boolean isReceive() {
        return peer == Operations.ANY_PEER;
    }
}
