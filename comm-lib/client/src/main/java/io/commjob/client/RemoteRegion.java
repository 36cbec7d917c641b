package io.commjob.client;

import io.commjob.channel.Submission;

/**
 * Access to a {@link Region}. Offsets are in elements, and buffers, of any kind, must be of the region's type. A transfer
 * that is out of range, or comes after the revocation, is an error and moves nothing.
 *
 * <p>A put has ended when its data is in the region, and a get when its data is in the buffer. Transfers end in the order
 * in which they were made, but move side by side: of two that touch the same elements, wait for the first.
 */
public final class RemoteRegion implements AutoCloseable {
    private final Connection connection;
    private final CallBuilder calls;
    private final long attachment;
    private final Status shape;
    private boolean closed;

    RemoteRegion(Connection connection, CallBuilder calls, long attachment, Status shape) {
        this.connection = connection;
        this.calls = calls;
        this.attachment = attachment;
        this.shape = shape;
    }

    /** The rank, in the communicator, that has exposed it. */
    public int owner() {
        return shape.source();
    }

    public DataType type() {
        return shape.type();
    }

    /** The length in elements. */
    public long count() {
        return shape.count();
    }

    /** Writes the whole buffer into the region, from an offset on. */
    public void put(Buffer source, long offset) {
        connection.run(calls.transfer(Submission.PUT, attachment, source, offset));
    }

    public Request putAsync(Buffer source, long offset) {
        return start(calls.transfer(Submission.PUT, attachment, source, offset));
    }

    /** Writes pieces of the buffer into the region. */
    public void put(Buffer source, Batch batch) {
        connection.run(calls.transfer(Submission.PUT, attachment, source, batch));
    }

    public Request putAsync(Buffer source, Batch batch) {
        return start(calls.transfer(Submission.PUT, attachment, source, batch));
    }

    /** Fills the whole buffer from the region, from an offset on. */
    public void get(Buffer target, long offset) {
        connection.run(calls.transfer(Submission.GET, attachment, target, offset));
    }

    public Request getAsync(Buffer target, long offset) {
        return start(calls.transfer(Submission.GET, attachment, target, offset));
    }

    /** Reads pieces of the region into the buffer, whose rest stays as it is. */
    public void get(Buffer target, Batch batch) {
        connection.run(calls.transfer(Submission.GET, attachment, target, batch));
    }

    public Request getAsync(Buffer target, Batch batch) {
        return start(calls.transfer(Submission.GET, attachment, target, batch));
    }

    /** Waits for all earlier transfers, and throws the first failure among the async ones since the last flush. */
    public void flush() {
        connection.run(calls.naming(Submission.FLUSH, attachment));
    }

    /** Flushes, and gives up the access. */
    @Override
    public synchronized void close() {
        if (!closed && calls.isOpen()) {
            closed = true;
            connection.run(calls.naming(Submission.DETACH, attachment));
        }
    }

    private Request start(Call call) {
        call.flags |= Submission.FLAG_NO_WAIT;
        return Request.start(connection, call);
    }
}
