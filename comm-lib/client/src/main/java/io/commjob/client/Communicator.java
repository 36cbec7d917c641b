package io.commjob.client;

import io.commjob.channel.Codes;
import io.commjob.channel.Reply;
import io.commjob.channel.Submission;
import io.commjob.client.internal.Call;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A group of ranks whose messages are separate from all others. Ranks in its methods are ranks in the group.
 *
 * <p>All ranks must make the same collective calls in the same order; a mismatch is an error that shows both calls.
 * After a mismatch, a timeout, or the loss of a rank that a collective needs, every call on this communicator fails
 * with the same error. Other communicators are not affected.
 *
 * <p>A call works in place if input and output are the same memory, or if the smaller of the two is exactly this rank's
 * block of the larger. Any other overlap is refused. An argument that only the root uses may be null elsewhere.
 * Async methods throw at once for a closed, read-only or wrongly typed argument; the request reports other errors.
 */
public final class Communicator implements AutoCloseable {
    /** As the source of a receive or probe. */
    public static final int ANY_SOURCE = Submission.ANY_SOURCE;

    /** As the tag of a receive or probe. */
    public static final int ANY_TAG = Submission.ANY_TAG;

    private final CommunicatorCalls calls;
    private final Group group;
    private final int rank;

    Communicator(CommunicatorCalls parent, Group group, String tag, int jobRank) {
        this.group = group;
        this.rank = group.rankOf(jobRank);
        this.calls = parent.create(group, tag, rank);
    }

    public int rank() {
        return rank;
    }

    public int size() {
        return group.size();
    }

    public Group group() {
        return group;
    }

    /** Sets how long this rank's later calls may wait without progress, in place of the job's collectiveTimeout. */
    public void setTimeout(Duration timeout) {
        if (!timeout.isPositive()) {
            throw CommJobException.invalid("A timeout must be positive, not " + timeout + ".");
        }
        calls.timeoutMs = Math.max(1, TimeUnit.MILLISECONDS.convert(timeout));
    }

    /** Returns once every rank has called it. */
    public void barrier() {
        calls.run(calls.collective(Codes.KIND_BARRIER, null, null, Op.SUM, 0));
    }

    public Request barrierAsync() {
        return calls.start(calls.collective(Codes.KIND_BARRIER, null, null, Op.SUM, 0));
    }

    /** Copies the root's buffer into every other rank's. */
    public void broadcast(Buffer buffer, int root) {
        calls.run(calls.collective(
                Codes.KIND_BROADCAST, atRoot(root, buffer), root == rank ? null : buffer, Op.SUM, root));
    }

    public Request broadcastAsync(Buffer buffer, int root) {
        return calls.start(calls.collective(
                Codes.KIND_BROADCAST, atRoot(root, buffer), root == rank ? null : buffer, Op.SUM, root));
    }

    /** Combines all inputs into the root's output. */
    public void reduce(Buffer input, @Nullable Buffer output, Op op, int root) {
        calls.run(calls.collective(Codes.KIND_REDUCE, input, atRoot(root, output), op, root));
    }

    public Request reduceAsync(Buffer input, @Nullable Buffer output, Op op, int root) {
        return calls.start(calls.collective(Codes.KIND_REDUCE, input, atRoot(root, output), op, root));
    }

    /** Combines all buffers into the root's; the others are unchanged. */
    public void reduce(Buffer buffer, Op op, int root) {
        calls.run(calls.collective(Codes.KIND_REDUCE, buffer, atRoot(root, buffer), op, root));
    }

    public Request reduceAsync(Buffer buffer, Op op, int root) {
        return calls.start(calls.collective(Codes.KIND_REDUCE, buffer, atRoot(root, buffer), op, root));
    }

    /** Combines all inputs into every output. */
    public void allReduce(Buffer input, Buffer output, Op op) {
        calls.run(calls.collective(Codes.KIND_ALLREDUCE, input, output, op, 0));
    }

    public Request allReduceAsync(Buffer input, Buffer output, Op op) {
        return calls.start(calls.collective(Codes.KIND_ALLREDUCE, input, output, op, 0));
    }

    /** Combines all buffers in place. */
    public void allReduce(Buffer buffer, Op op) {
        calls.run(calls.collective(Codes.KIND_ALLREDUCE, buffer, buffer, op, 0));
    }

    public Request allReduceAsync(Buffer buffer, Op op) {
        return calls.start(calls.collective(Codes.KIND_ALLREDUCE, buffer, buffer, op, 0));
    }

    /** Puts all inputs into the root's output, in rank order. */
    public void gather(Buffer input, @Nullable Buffer output, int root) {
        calls.run(calls.collective(Codes.KIND_GATHER, input, atRoot(root, output), Op.SUM, root));
    }

    public Request gatherAsync(Buffer input, @Nullable Buffer output, int root) {
        return calls.start(calls.collective(Codes.KIND_GATHER, input, atRoot(root, output), Op.SUM, root));
    }

    /** Puts each rank's input into its block of the root's output. */
    public void gatherV(Buffer input, @Nullable Buffer output, @Nullable Blocks blocks, int root) {
        calls.run(calls.variable(
                Codes.KIND_GATHERV, input, null, atRoot(root, output), atRoot(root, blocks), Op.SUM, root));
    }

    public Request gatherVAsync(Buffer input, @Nullable Buffer output, @Nullable Blocks blocks, int root) {
        return calls.start(calls.variable(
                Codes.KIND_GATHERV, input, null, atRoot(root, output), atRoot(root, blocks), Op.SUM, root));
    }

    /** Gives each rank an equal block of the root's input, in rank order. */
    public void scatter(@Nullable Buffer input, Buffer output, int root) {
        calls.run(calls.collective(Codes.KIND_SCATTER, atRoot(root, input), output, Op.SUM, root));
    }

    public Request scatterAsync(@Nullable Buffer input, Buffer output, int root) {
        return calls.start(calls.collective(Codes.KIND_SCATTER, atRoot(root, input), output, Op.SUM, root));
    }

    /** Gives each rank its block of the root's input. */
    public void scatterV(@Nullable Buffer input, @Nullable Blocks blocks, Buffer output, int root) {
        calls.run(calls.variable(
                Codes.KIND_SCATTERV, atRoot(root, input), atRoot(root, blocks), output, null, Op.SUM, root));
    }

    public Request scatterVAsync(@Nullable Buffer input, @Nullable Blocks blocks, Buffer output, int root) {
        return calls.start(calls.variable(
                Codes.KIND_SCATTERV, atRoot(root, input), atRoot(root, blocks), output, null, Op.SUM, root));
    }

    /** Puts all inputs into every output, in rank order. */
    public void allGather(Buffer input, Buffer output) {
        calls.run(calls.collective(Codes.KIND_ALLGATHER, input, output, Op.SUM, 0));
    }

    public Request allGatherAsync(Buffer input, Buffer output) {
        return calls.start(calls.collective(Codes.KIND_ALLGATHER, input, output, Op.SUM, 0));
    }

    /** Puts each rank's input into its block of every output. All ranks give the same counts. */
    public void allGatherV(Buffer input, Buffer output, Blocks blocks) {
        calls.run(calls.variable(Codes.KIND_ALLGATHERV, input, null, output, blocks, Op.SUM, 0));
    }

    public Request allGatherVAsync(Buffer input, Buffer output, Blocks blocks) {
        return calls.start(calls.variable(Codes.KIND_ALLGATHERV, input, null, output, blocks, Op.SUM, 0));
    }

    /** Combines all inputs, and gives each rank one equal block of the result. */
    public void reduceScatter(Buffer input, Buffer output, Op op) {
        calls.run(calls.collective(Codes.KIND_REDUCESCATTER, input, output, op, 0));
    }

    public Request reduceScatterAsync(Buffer input, Buffer output, Op op) {
        return calls.start(calls.collective(Codes.KIND_REDUCESCATTER, input, output, op, 0));
    }

    /** Combines all inputs, and gives each rank its block of the result. All ranks give the same counts. */
    public void reduceScatterV(Buffer input, Blocks blocks, Buffer output, Op op) {
        calls.run(calls.variable(Codes.KIND_REDUCESCATTERV, input, blocks, output, null, op, 0));
    }

    public Request reduceScatterVAsync(Buffer input, Blocks blocks, Buffer output, Op op) {
        return calls.start(calls.variable(Codes.KIND_REDUCESCATTERV, input, blocks, output, null, op, 0));
    }

    /** Block j of rank i's input becomes block i of rank j's output. */
    public void allToAll(Buffer input, Buffer output) {
        calls.run(calls.collective(Codes.KIND_ALLTOALL, input, output, Op.SUM, 0));
    }

    public Request allToAllAsync(Buffer input, Buffer output) {
        return calls.start(calls.collective(Codes.KIND_ALLTOALL, input, output, Op.SUM, 0));
    }

    /** An all-to-all with blocks of any size. */
    public void allToAllV(Buffer input, Blocks inputBlocks, Buffer output, Blocks outputBlocks) {
        calls.run(calls.variable(Codes.KIND_ALLTOALLV, input, inputBlocks, output, outputBlocks, Op.SUM, 0));
    }

    public Request allToAllVAsync(Buffer input, Blocks inputBlocks, Buffer output, Blocks outputBlocks) {
        return calls.start(calls.variable(Codes.KIND_ALLTOALLV, input, inputBlocks, output, outputBlocks, Op.SUM, 0));
    }

    /** Combines the inputs of ranks 0 to this one. */
    public void scan(Buffer input, Buffer output, Op op) {
        calls.run(calls.collective(Codes.KIND_SCAN, input, output, op, 0));
    }

    public Request scanAsync(Buffer input, Buffer output, Op op) {
        return calls.start(calls.collective(Codes.KIND_SCAN, input, output, op, 0));
    }

    /** Combines the inputs of the ranks below this one. Rank 0's output is unchanged, and may be null. */
    public void exclusiveScan(Buffer input, @Nullable Buffer output, Op op) {
        calls.run(calls.collective(Codes.KIND_EXSCAN, input, output, op, 0));
    }

    public Request exclusiveScanAsync(Buffer input, @Nullable Buffer output, Op op) {
        return calls.start(calls.collective(Codes.KIND_EXSCAN, input, output, op, 0));
    }

    /** Sends with a tag of 0 or more. It may wait for the matching receive; a small message usually does not. */
    public void send(Buffer buffer, int destination, int tag) {
        calls.run(calls.message(Submission.SEND, buffer, null, destination, tag));
    }

    public Request sendAsync(Buffer buffer, int destination, int tag) {
        return calls.start(calls.message(Submission.SEND, buffer, null, destination, tag));
    }

    /**
     * Receives the oldest message that matches source and tag. Unless it is empty, it must have the buffer's type and
     * fit in the buffer. The rest of the buffer is unchanged.
     */
    public Status receive(Buffer buffer, int source, int tag) {
        return calls.run(calls.message(Submission.RECEIVE, null, buffer, source, tag), Status::of);
    }

    public Request receiveAsync(Buffer buffer, int source, int tag) {
        return calls.start(calls.message(Submission.RECEIVE, null, buffer, source, tag));
    }

    /** Sends and receives at once, so that a ring of such calls cannot deadlock. */
    public Status sendReceive(Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        return startBoth(input, destination, sendTag, output, source, receiveTag)
                .status();
    }

    public Request sendReceiveAsync(
            Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        Request request = startBoth(input, destination, sendTag, output, source, receiveTag);
        request.progressInBackground();
        return request;
    }

    /** Waits for a message that matches source and tag, without receiving it. */
    public Status probe(int source, int tag) {
        return calls.run(calls.message(Submission.PROBE, null, null, source, tag), Status::of);
    }

    public Request probeAsync(int source, int tag) {
        return calls.start(calls.message(Submission.PROBE, null, null, source, tag));
    }

    /** As {@link #probe}, but empty if no such message has arrived. */
    public Optional<Status> tryProbe(int source, int tag) {
        Call call = calls.message(Submission.PROBE, null, null, source, tag);
        call.flags = Submission.FLAG_NO_WAIT;
        return Optional.of(calls.run(call, Status::of)).filter(status -> status.source() >= 0);
    }

    /** Lets this communicator's ranks put to and get from an allocated buffer or slice. It is not a collective. */
    public Region expose(Buffer buffer) {
        if (buffer.allocation == null) {
            throw CommJobException.invalid("Only a buffer in the arena can be exposed: allocate it from the session.");
        }
        Call call = calls.message(Submission.EXPOSE, buffer, null, 0, 0);
        return calls.run(call, reply -> new Region(calls, reply.getLong(Reply.VALUE_AT)));
    }

    /** Opens a region by its {@link Region#handle}. The owner's sidecar answers, so the owner makes no call. */
    public RemoteRegion attach(long handle) {
        Call call = calls.withValue(Submission.ATTACH, handle);
        return calls.run(call, reply -> new RemoteRegion(calls, reply.getLong(Reply.OFFSET_AT), Status.of(reply)));
    }

    /** A collective: creates a communicator of the same group. */
    public Communicator duplicate() {
        barrier();
        return derive(group);
    }

    /** A collective: creates a communicator of the ranks that give the same color, ordered by key and then by rank. */
    public Communicator split(int color, int key) {
        int[] all = new int[2 * size()];
        allGather(Buffer.wrap(new int[] {color, key}), Buffer.wrap(all));
        return derive(group.include(IntStream.range(0, size())
                .filter(member -> all[2 * member] == color)
                .boxed()
                .sorted(Comparator.comparingInt(member -> all[2 * member + 1]))
                .mapToInt(Integer::intValue)
                .toArray()));
    }

    /**
     * Leaves the communicator without waiting for other ranks. Unmatched receives are cancelled. Any other call in
     * flight fails, at the other ranks too.
     */
    @Override
    public void close() {
        calls.close();
    }

    boolean isClosed() {
        return calls.closed;
    }

    private Communicator derive(Group members) {
        return new Communicator(calls, members, "", group.jobRank(rank));
    }

    private <T> @Nullable T atRoot(int root, @Nullable T argument) {
        return root == rank ? argument : null;
    }

    private Request startBoth(Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        if (input.overlaps(output)) {
            throw CommJobException.invalid("The two buffers of a send-receive overlap.");
        }
        // Checked here: if the sidecar refused one of the two calls, the other would be left waiting for its peer.
        group.jobRank(destination);
        group.jobRank(source == ANY_SOURCE ? rank : source);
        if (sendTag < 0 || receiveTag < ANY_TAG) {
            throw CommJobException.invalid("A tag cannot be " + Math.min(sendTag, receiveTag) + ".");
        }
        return calls.sendReceive(input, destination, sendTag, output, source, receiveTag);
    }
}
