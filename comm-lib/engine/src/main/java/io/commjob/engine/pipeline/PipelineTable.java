package io.commjob.engine.pipeline;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import io.commjob.engine.memory.SlicePool;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** This pod's pipelines: runs them, gives transfers their frames, and drains those that have failed. */
public final class PipelineTable {
    public final TurnQueue turns;

    final Links links;
    final LoopClock clock;
    final SliceScheduler scheduler;

    private final Job job;
    private final IntrusiveQueue<Pipeline> active = new IntrusiveQueue<>();
    private final List<Pipeline> draining = new ArrayList<>();
    private final Long2ObjectHashMap<Pipeline> transfers = new Long2ObjectHashMap<>();
    private long idCount;

    public PipelineTable(Job job, LoopClock clock, Links links, SlicePool memory, int cores, Runnable wakeEngine) {
        this.job = job;
        this.clock = clock;
        this.links = links;
        turns = new TurnQueue(job, links, this);
        scheduler = new SliceScheduler(
                memory, new ReducerPool(ReducerPool.sizeFor(cores, job.podsOnNode(), job.localRanks()), wakeEngine));
    }

    /** An id that is unique in the job. It is negative, so that it differs from every collective's number. */
    public long newTransferId() {
        return -(++idCount * job.pods() + job.self);
    }

    /** Returns 0 if there was nothing to do. */
    public int poll() {
        int work = scheduler.poll() + turns.poll();
        for (int i = draining.size() - 1; i >= 0; i--) {
            if (draining.get(i).drain()) {
                draining.remove(i);
                work++;
            }
        }
        return work;
    }

    public boolean isIdle() {
        return scheduler.isIdle() && turns.isIdle();
    }

    /** Whether copies and reductions wait for a worker. */
    public boolean isBehind() {
        return scheduler.reducers.isBehind();
    }

    /** Returns false if there is work to do first. */
    public boolean announceAsleep() {
        return scheduler.reducers.announceAsleep() && isIdle();
    }

    public void announceAwake() {
        scheduler.reducers.announceAwake();
    }

    public EngineSnapshot.Load load(long engineBusyNs) {
        return new EngineSnapshot.Load(engineBusyNs, scheduler.reducers.busyNs(), scheduler.reducers.size);
    }

    public void onTransferFrame(Frame frame) {
        Pipeline transfer = transfers.get(frame.sequence);
        if (transfer != null) {
            transfer.onFrame(frame);
        } else if (frame.type == FrameType.GRANT) {
            links.decline(frame);
        }
    }

    public void failAll(Communicator communicator, Failure cause) {
        for (Pipeline pipeline = active.first(), next; pipeline != null; pipeline = next) {
            next = pipeline.next;
            if (pipeline.communicator == communicator) {
                remove(pipeline);
                pipeline.fail(cause);
                draining.add(pipeline);
            }
        }
    }

    /** Returns whether the workers have ended. */
    public boolean close() {
        return scheduler.reducers.close();
    }

    @Nullable Pipeline find(long communicator, long sequence) {
        if (sequence < 0) {
            return transfers.get(sequence);
        }
        Pipeline pipeline = active.first();
        while (pipeline != null && (pipeline.communicator.id != communicator || pipeline.sequence != sequence)) {
            pipeline = pipeline.next;
        }
        return pipeline;
    }

    void add(Pipeline pipeline) {
        active.add(pipeline);
        if (pipeline.sequence < 0) {
            transfers.put(pipeline.sequence, pipeline);
        }
    }

    void remove(Pipeline pipeline) {
        active.remove(pipeline);
        turns.remove(pipeline);
        if (pipeline.sequence < 0) {
            transfers.remove(pipeline.sequence);
        }
    }
}
