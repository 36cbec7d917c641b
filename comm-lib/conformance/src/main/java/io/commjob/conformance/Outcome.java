package io.commjob.conformance;

import io.commjob.engine.api.Transport;
import org.jspecify.annotations.Nullable;

/** Remembers how sends or receives ended. */
public final class Outcome implements Transport.Completion {
    private int calls;
    private long bytes = -1;
    private @Nullable String failure;

    @Override
    public void done(long length) {
        calls++;
        bytes = length;
    }

    @Override
    public void failed(String reason) {
        calls++;
        failure = reason;
    }

    public boolean ended() {
        return calls > 0;
    }

    public int calls() {
        return calls;
    }

    /** The length of the message, or -1 unless it succeeded. */
    public long bytes() {
        return bytes;
    }

    public @Nullable String failure() {
        return failure;
    }
}
