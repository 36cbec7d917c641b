package io.commjob.client;

import io.commjob.channel.Codes;
import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A group of ranks with a message space of its own. Ranks in its methods are the group's.
 *
 * <p>All ranks must make the same collective calls in the same order. Those that differ get an error that shows both
 * calls. After that, a time-out, or the loss of a rank that a collective needs, every call on this communicator fails
 * with the same error; other communicators go on.
 *
 * <p>A call works in place if input and output are the same memory, or if the smaller of the two is exactly this rank's
 * block of the larger. Any other overlap is refused. An argument that only the root uses may be null elsewhere. Each
 * method that ends in Async starts the call of the same name, and throws at once only for a closed, read-only or wrongly typed argument; other errors come through the {@link Request}.
 */
public final class Communicator implements AutoCloseable {
    /** As the source of a receive or probe. */
    public static final int ANY_SOURCE = Submission.ANY_SOURCE;

    /** As the tag of a receive or probe. */
    public static final int ANY_TAG = Submission.ANY_TAG;

    private final Connection connection;
    private final CallBuilder calls;
    private final Group group;
    private final int rank;

    private Communicator(Connection connection, CallBuilder calls, Group group, int rank) {
        this.connection = connection;
        this.calls = calls;
        this.group = group;
        this.rank = rank;
    }

    static Communicator create(
            Connection connection, int jobRank, Group group, String tag, int parent, long timeoutMs) {
        byte[] name = tag.getBytes(StandardCharsets.UTF_8);
        if (name.length > Limits.MAX_TAG_BYTES) {
            throw CommJobException.invalid(
                    "A communicator's tag has at most " + Limits.MAX_TAG_BYTES + " bytes, not " + name.length + ".");
        }
        Call call = connection.begin(Submission.CREATE);
        call.communicator = parent;
        call.value = group.size();
        call.attached = MemorySegment.ofArray(group.jobRanks());
        call.alsoAttached = MemorySegment.ofArray(name);
        CallBuilder calls = new CallBuilder(connection, (int) connection.run(call), group.size(), timeoutMs);
        return new Communicator(connection, calls, group, group.rankOf(jobRank));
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
            throw CommJobException.invalid("A time-out must be positive, not " + timeout + ".");
        }
        calls.timeoutMs = Math.max(1, TimeUnit.MILLISECONDS.convert(timeout));
    }

    /** Returns once every rank has called it. */
    public void barrier() {
        connection.run(calls.collective(Codes.KIND_BARRIER, null, null, Op.SUM, 0));
    }

    public Request barrierAsync() {
        return start(calls.collective(Codes.KIND_BARRIER, null, null, Op.SUM, 0));
    }

    /** Copies the root's buffer into every other rank's. */
    public void broadcast(Buffer buffer, int root) {
        connection.run(calls.collective(
                Codes.KIND_BROADCAST, atRoot(root, buffer), root == rank ? null : buffer, Op.SUM, root));
    }

    public Request broadcastAsync(Buffer buffer, int root) {
        return start(calls.collective(
                Codes.KIND_BROADCAST, atRoot(root, buffer), root == rank ? null : buffer, Op.SUM, root));
    }

    /** Combines all inputs into the root's output. */
    public void reduce(Buffer input, @Nullable Buffer output, Op op, int root) {
        connection.run(calls.collective(Codes.KIND_REDUCE, input, atRoot(root, output), op, root));
    }

    public Request reduceAsync(Buffer input, @Nullable Buffer output, Op op, int root) {
        return start(calls.collective(Codes.KIND_REDUCE, input, atRoot(root, output), op, root));
    }

    /** Combines all buffers into the root's; the others' stay as they are. */
    public void reduce(Buffer buffer, Op op, int root) {
        connection.run(calls.collective(Codes.KIND_REDUCE, buffer, atRoot(root, buffer), op, root));
    }

    public Request reduceAsync(Buffer buffer, Op op, int root) {
        return start(calls.collective(Codes.KIND_REDUCE, buffer, atRoot(root, buffer), op, root));
    }

    /** Combines all inputs into every output. */
    public void allReduce(Buffer input, Buffer output, Op op) {
        connection.run(calls.collective(Codes.KIND_ALLREDUCE, input, output, op, 0));
    }

    public Request allReduceAsync(Buffer input, Buffer output, Op op) {
        return start(calls.collective(Codes.KIND_ALLREDUCE, input, output, op, 0));
    }

    /** Combines all buffers in place. */
    public void allReduce(Buffer buffer, Op op) {
        connection.run(calls.collective(Codes.KIND_ALLREDUCE, buffer, buffer, op, 0));
    }

    public Request allReduceAsync(Buffer buffer, Op op) {
        return start(calls.collective(Codes.KIND_ALLREDUCE, buffer, buffer, op, 0));
    }

    /** Puts all inputs into the root's output, in the order of ranks. */
    public void gather(Buffer input, @Nullable Buffer output, int root) {
        connection.run(calls.collective(Codes.KIND_GATHER, input, atRoot(root, output), Op.SUM, root));
    }

    public Request gatherAsync(Buffer input, @Nullable Buffer output, int root) {
        return start(calls.collective(Codes.KIND_GATHER, input, atRoot(root, output), Op.SUM, root));
    }

    /** Puts each rank's input into its block of the root's output. */
    public void gatherV(Buffer input, @Nullable Buffer output, @Nullable Blocks blocks, int root) {
        connection.run(calls.variable(
                Codes.KIND_GATHERV, input, null, atRoot(root, output), atRoot(root, blocks), Op.SUM, root));
    }

    public Request gatherVAsync(Buffer input, @Nullable Buffer output, @Nullable Blocks blocks, int root) {
        return start(calls.variable(
                Codes.KIND_GATHERV, input, null, atRoot(root, output), atRoot(root, blocks), Op.SUM, root));
    }

    /** Deals the root's input out in equal blocks, in the order of ranks. */
    public void scatter(@Nullable Buffer input, Buffer output, int root) {
        connection.run(calls.collective(Codes.KIND_SCATTER, atRoot(root, input), output, Op.SUM, root));
    }

    public Request scatterAsync(@Nullable Buffer input, Buffer output, int root) {
        return start(calls.collective(Codes.KIND_SCATTER, atRoot(root, input), output, Op.SUM, root));
    }

    /** Gives each rank its block of the root's input. */
    public void scatterV(@Nullable Buffer input, @Nullable Blocks blocks, Buffer output, int root) {
        connection.run(calls.variable(
                Codes.KIND_SCATTERV, atRoot(root, input), atRoot(root, blocks), output, null, Op.SUM, root));
    }

    public Request scatterVAsync(@Nullable Buffer input, @Nullable Blocks blocks, Buffer output, int root) {
        return start(calls.variable(
                Codes.KIND_SCATTERV, atRoot(root, input), atRoot(root, blocks), output, null, Op.SUM, root));
    }

    /** Puts all inputs into every output, in the order of ranks. */
    public void allGather(Buffer input, Buffer output) {
        connection.run(calls.collective(Codes.KIND_ALLGATHER, input, output, Op.SUM, 0));
    }

    public Request allGatherAsync(Buffer input, Buffer output) {
        return start(calls.collective(Codes.KIND_ALLGATHER, input, output, Op.SUM, 0));
    }

    /** Puts each rank's input into its block of every output. All ranks give the same counts. */
    public void allGatherV(Buffer input, Buffer output, Blocks blocks) {
        connection.run(calls.variable(Codes.KIND_ALLGATHERV, input, null, output, blocks, Op.SUM, 0));
    }

    public Request allGatherVAsync(Buffer input, Buffer output, Blocks blocks) {
        return start(calls.variable(Codes.KIND_ALLGATHERV, input, null, output, blocks, Op.SUM, 0));
    }

    /** Combines all inputs, and gives each rank one equal block of the result. */
    public void reduceScatter(Buffer input, Buffer output, Op op) {
        connection.run(calls.collective(Codes.KIND_REDUCESCATTER, input, output, op, 0));
    }

    public Request reduceScatterAsync(Buffer input, Buffer output, Op op) {
        return start(calls.collective(Codes.KIND_REDUCESCATTER, input, output, op, 0));
    }

    /** Combines all inputs, and gives each rank its block of the result. All ranks give the same counts. */
    public void reduceScatterV(Buffer input, Blocks blocks, Buffer output, Op op) {
        connection.run(calls.variable(Codes.KIND_REDUCESCATTERV, input, blocks, output, null, op, 0));
    }

    public Request reduceScatterVAsync(Buffer input, Blocks blocks, Buffer output, Op op) {
        return start(calls.variable(Codes.KIND_REDUCESCATTERV, input, blocks, output, null, op, 0));
    }

    /** Block j of rank i's input becomes block i of rank j's output. */
    public void allToAll(Buffer input, Buffer output) {
        connection.run(calls.collective(Codes.KIND_ALLTOALL, input, output, Op.SUM, 0));
    }

    public Request allToAllAsync(Buffer input, Buffer output) {
        return start(calls.collective(Codes.KIND_ALLTOALL, input, output, Op.SUM, 0));
    }

    /** An all-to-all with blocks of any size. */
    public void allToAllV(Buffer input, Blocks inputBlocks, Buffer output, Blocks outputBlocks) {
        connection.run(calls.variable(Codes.KIND_ALLTOALLV, input, inputBlocks, output, outputBlocks, Op.SUM, 0));
    }

    public Request allToAllVAsync(Buffer input, Blocks inputBlocks, Buffer output, Blocks outputBlocks) {
        return start(calls.variable(Codes.KIND_ALLTOALLV, input, inputBlocks, output, outputBlocks, Op.SUM, 0));
    }

    /** Combines the inputs of ranks 0 to this one. */
    public void scan(Buffer input, Buffer output, Op op) {
        connection.run(calls.collective(Codes.KIND_SCAN, input, output, op, 0));
    }

    public Request scanAsync(Buffer input, Buffer output, Op op) {
        return start(calls.collective(Codes.KIND_SCAN, input, output, op, 0));
    }

    /** Combines the inputs of the ranks below this one. Rank 0's output stays as it is, and may be null. */
    public void exclusiveScan(Buffer input, @Nullable Buffer output, Op op) {
        connection.run(calls.collective(Codes.KIND_EXSCAN, input, output, op, 0));
    }

    public Request exclusiveScanAsync(Buffer input, @Nullable Buffer output, Op op) {
        return start(calls.collective(Codes.KIND_EXSCAN, input, output, op, 0));
    }

    /** Sends with a tag of 0 or more. It may wait for the matching receive; a small message usually does not. */
    public void send(Buffer buffer, int destination, int tag) {
        connection.run(calls.message(Submission.SEND, buffer, null, destination, tag));
    }

    public Request sendAsync(Buffer buffer, int destination, int tag) {
        return start(calls.message(Submission.SEND, buffer, null, destination, tag));
    }

    /**
     * Receives the oldest message that fits source and tag. Unless it is empty, it must be of the buffer's type and no longer than the
     * buffer, whose rest stays as it is.
     */
    public Status receive(Buffer buffer, int source, int tag) {
        return find(calls.message(Submission.RECEIVE, null, buffer, source, tag));
    }

    public Request receiveAsync(Buffer buffer, int source, int tag) {
        return start(calls.message(Submission.RECEIVE, null, buffer, source, tag));
    }

    /** Sends and receives at once, so that a ring of such calls cannot deadlock. */
    public Status sendReceive(Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        return startBoth(input, destination, sendTag, output, source, receiveTag)
                .status();
    }

    public Request sendReceiveAsync(
            Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        Request request = startBoth(input, destination, sendTag, output, source, receiveTag);
        request.serveInBackground();
        return request;
    }

    /** Waits for a message that fits source and tag, and leaves it to be received. */
    public Status probe(int source, int tag) {
        return find(calls.message(Submission.PROBE, null, null, source, tag));
    }

    public Request probeAsync(int source, int tag) {
        return start(calls.message(Submission.PROBE, null, null, source, tag));
    }

    /** As {@link #probe}, but empty if no such message has come. */
    public Optional<Status> tryProbe(int source, int tag) {
        Call call = calls.message(Submission.PROBE, null, null, source, tag);
        call.flags = Submission.FLAG_NO_WAIT;
        return Optional.of(find(call)).filter(status -> status.source() >= 0);
    }

    /** Lets this communicator's ranks put to and get from an allocated buffer, or a slice of one. It involves no other rank. */
    public Region expose(Buffer buffer) {
        if (buffer.allocation == null) {
            throw CommJobException.invalid("Only a buffer in the arena can be exposed: allocate it from the session.");
        }
        return new Region(connection, calls, connection.run(calls.message(Submission.EXPOSE, buffer, null, 0, 0)));
    }

    /** Opens a region by its {@link Region#handle}. It asks the owner's sidecar, not the owner. */
    public RemoteRegion attach(long handle) {
        Call call = calls.naming(Submission.ATTACH, handle);
        try {
            connection.perform(call);
            return new RemoteRegion(connection, calls, call.offset, call.status());
        } finally {
            connection.end(call);
        }
    }

    /** A collective: makes a communicator of the same group. */
    public Communicator duplicate() {
        barrier();
        return derive(group);
    }

    /** A collective: makes a communicator of the ranks that give the same color, ordered by key and then by rank. */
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
     * Leaves the communicator without waiting for anyone. Unmatched receives are cancelled; any other call still under
     * way fails, at the other ranks too.
     */
    @Override
    public void close() {
        if (!calls.closed) {
            calls.closed = true;
            connection.tidy(Submission.RELEASE, calls.handle, 0);
        }
    }

    boolean isClosed() {
        return calls.closed;
    }

    private Communicator derive(Group members) {
        return create(connection, group.jobRank(rank), members, "", calls.handle, calls.timeoutMs);
    }

    private <T> @Nullable T atRoot(int root, @Nullable T argument) {
        return root == rank ? argument : null;
    }

    private Status find(Call call) {
        try {
            connection.perform(call);
            return call.status();
        } finally {
            connection.end(call);
        }
    }

    private Request start(Call call) {
        return Request.start(connection, call);
    }

    private Request startBoth(Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        if (input.overlaps(output)) {
            throw CommJobException.invalid("The two buffers of a send-receive overlap.");
        }
        // Checked here, since one half must not wait for its peer after the sidecar has refused the other.
        group.jobRank(destination);
        group.jobRank(source == ANY_SOURCE ? rank : source);
        if (sendTag < 0 || receiveTag < ANY_TAG) {
            throw CommJobException.invalid("A tag cannot be " + Math.min(sendTag, receiveTag) + ".");
        }
        Request request = new Request(connection, 2);
        Call send = calls.message(Submission.SEND, input, null, destination, sendTag);
        try {
            connection.start(calls.message(Submission.RECEIVE, null, output, source, receiveTag), request);
        } catch (CommJobException e) {
            connection.end(send);
            throw e;
        }
        try {
            connection.start(send, request);
        } catch (CommJobException e) {
            request.cancel();
            throw e;
        }
        return request;
    }
}
