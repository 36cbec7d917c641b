package io.commjob.engine.message;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.call.Call;
import io.commjob.engine.link.Frame;
import io.commjob.engine.pipeline.Pipeline;
import io.commjob.engine.pipeline.PipelineTable;
import io.commjob.engine.pipeline.Slice;
import java.util.BitSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Moves the bytes of a matched message: sends them, receives them, or copies them if both ends are in this pod. */
final class MessagePipeline extends Pipeline {
    private static final long SLICE_BYTES = 256 << 10;

    private final Consumer<MessagePipeline> pool;
    private boolean sends;
    private boolean receives;
    private int otherPod;
    private long bytes;

    /** A small message that has arrived whole, for a buffer that only the client can reach. */
    private @Nullable Frame eager;

    MessagePipeline(PipelineTable table, Consumer<MessagePipeline> pool) {
        super(table);
        this.pool = pool;
    }

    /** An end that is in another pod is null. */
    void start(long id, @Nullable Call send, @Nullable Call receive, int pod) {
        sends = send != null;
        receives = receive != null;
        otherPod = pod;
        if (send != null) {
            calls.add(send);
            bytes = send.input.bytes;
        }
        if (receive != null) {
            calls.add(receive);
            bytes = receive.resultBytes;
        }
        begin(id, Math.max(1, Math.ceilDiv(bytes, SLICE_BYTES)));
    }

    void startDelivery(Call receive, Frame message) {
        eager = receive.member.communicator.links.retain(message);
        start(message.sequence, null, receive, message.pod);
    }

    @Override
    protected void addPods(BitSet pods) {
        if (eager == null) {
            pods.set(otherPod);
        }
    }

    @Override
    protected void plan(long slice, Schedule schedule) {
        long offset = slice * SLICE_BYTES;
        long size = Math.min(SLICE_BYTES, bytes - offset);
        if (eager != null) {
            schedule.output(0, 0, size);
        } else if (sends && receives) {
            schedule.copy(schedule.output(1, offset, size), schedule.input(0, offset, size), size);
        } else if (sends) {
            schedule.send(otherPod, 0, schedule.input(0, offset, size), size);
        } else {
            schedule.receive(otherPod, 0, schedule.output(0, offset, size), size);
        }
    }

    @Override
    protected void onSliceAllocated(Slice slice) {
        if (eager != null) {
            slice.fill(0, eager.payload, eager.payloadBytes);
        }
    }

    @Override
    protected int window() {
        return TRANSFER_WINDOW;
    }

    @Override
    protected void onComplete() {
        succeedAll();
        onDrained();
        pool.accept(this);
    }

    @Override
    protected void onDrained() {
        if (eager != null) {
            communicator.links.release(eager);
            eager = null;
        }
    }
}
