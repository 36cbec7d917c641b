package io.commjob.client;

import io.commjob.channel.Submission;
import io.commjob.client.internal.Call;

/**
 * An attachment to a {@link Region}. Offsets are in elements. A buffer may be allocated or wrapped, and must have the
 * region's type. A transfer that is out of range, or starts after the region is revoked, fails and moves nothing.
 *
 * <p>A put completes when its data is in the region, and a get when its data is in the buffer. Transfers complete in
 * order but run concurrently: if two touch the same elements, wait for the first before starting the second.
 */
public final class RemoteRegion implements AutoCloseable {
    private final CommunicatorCalls calls;
    private final long attachment;
    private final Status region;
    private boolean closed;

    RemoteRegion(CommunicatorCalls calls, long attachment, Status region) {
        this.calls = calls;
        this.attachment = attachment;
        this.region = region;
    }

    /** The rank, in the communicator, that has exposed it. */
    public int owner() {
        return region.source();
    }

    public DataType type() {
        return region.type();
    }

    /** The length in elements. */
    public long count() {
        return region.count();
    }

    /** Writes the whole buffer into the region, starting at an offset. */
    public void put(Buffer source, long offset) {
        calls.run(calls.transfer(Submission.PUT, attachment, source, offset));
    }

    public Request putAsync(Buffer source, long offset) {
        return start(calls.transfer(Submission.PUT, attachment, source, offset));
    }

    /** Writes pieces of the buffer into the region. */
    public void put(Buffer source, Batch batch) {
        calls.run(calls.transfer(Submission.PUT, attachment, source, batch));
    }

    public Request putAsync(Buffer source, Batch batch) {
        return start(calls.transfer(Submission.PUT, attachment, source, batch));
    }

    /** Fills the whole buffer from the region, starting at an offset. */
    public void get(Buffer target, long offset) {
        calls.run(calls.transfer(Submission.GET, attachment, target, offset));
    }

    public Request getAsync(Buffer target, long offset) {
        return start(calls.transfer(Submission.GET, attachment, target, offset));
    }

    /** Reads pieces of the region into the buffer; the rest of the buffer is unchanged. */
    public void get(Buffer target, Batch batch) {
        calls.run(calls.transfer(Submission.GET, attachment, target, batch));
    }

    public Request getAsync(Buffer target, Batch batch) {
        return start(calls.transfer(Submission.GET, attachment, target, batch));
    }

    /** Waits for all earlier transfers, and throws the first failure among the async ones since the last flush. */
    public void flush() {
        calls.run(calls.withValue(Submission.FLUSH, attachment));
    }

    /** Flushes, then detaches from the region. */
    @Override
    public synchronized void close() {
        if (!closed && calls.isOpen()) {
            closed = true;
            calls.run(calls.withValue(Submission.DETACH, attachment));
        }
    }

    private Request start(Call call) {
        call.flags |= Submission.FLAG_NO_WAIT;
        return calls.start(call);
    }
}
