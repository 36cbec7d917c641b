package io.commjob.client;

import io.commjob.channel.Submission;

/**
 * A buffer that the ranks of a communicator may put to and get from, while its owner does something else. Closing the
 * buffer, the communicator or the session revokes it too, but without waiting.
 */
public final class Region implements AutoCloseable {
    private final Connection connection;
    private final CallBuilder calls;
    private final long handle;
    private boolean revoked;

    Region(Connection connection, CallBuilder calls, long handle) {
        this.connection = connection;
        this.calls = calls;
        this.handle = handle;
    }

    /** What other ranks give to {@link Communicator#attach}. Send it in any way; it is good for this attempt only. */
    public long handle() {
        return handle;
    }

    /**
     * Revokes the region. It returns once the transfers that its holders had begun have ended, without their ranks'
     * help; from then on nothing touches the buffer, and every put, get and attach fails.
     */
    @Override
    public synchronized void close() {
        if (!revoked && calls.isOpen()) {
            revoked = true;
            connection.run(calls.naming(Submission.REVOKE, handle));
        }
    }
}
