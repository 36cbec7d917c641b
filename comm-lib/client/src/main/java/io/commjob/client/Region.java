package io.commjob.client;

import io.commjob.channel.Submission;

/**
 * A buffer that the ranks of a communicator may put to and get from, while its owner does something else. Closing the
 * buffer, the communicator or the session revokes it too, but without waiting.
 */
public final class Region implements AutoCloseable {
    private final CommunicatorCalls calls;
    private final long handle;
    private boolean revoked;

    Region(CommunicatorCalls calls, long handle) {
        this.calls = calls;
        this.handle = handle;
    }

    /** What other ranks pass to {@link Communicator#attach}. Send it in any way; it is valid in this attempt only. */
    public long handle() {
        return handle;
    }

    /**
     * Revokes the region, and returns once the transfers in flight have completed. The attached ranks need make no
     * call. Afterwards nothing accesses the buffer, and every put, get and attach fails.
     */
    @Override
    public synchronized void close() {
        if (!revoked && calls.isOpen()) {
            revoked = true;
            calls.run(calls.withValue(Submission.REVOKE, handle));
        }
    }
}
