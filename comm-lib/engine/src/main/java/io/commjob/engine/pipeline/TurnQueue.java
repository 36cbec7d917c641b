package io.commjob.engine.pipeline;

import io.commjob.engine.base.Job;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/**
 * The order in which pipelines get memory once it has run out. Pods that each chose their own order could wait for each other
 * for ever, so they agree on one.
 *
 * <p>A pod with no memory for a pipeline sends a query round the pipeline's pods. Each passes it on once it runs that
 * pipeline, so a late rank holds up no other call. The last one asks the job's first pod, which tells them all that the
 * pipeline comes next. Links keep their order, so all queues agree. The first pipeline of a queue may use the reserve, and
 * the earliest of the whole job is first at all its pods, so it always ends.
 */
public final class TurnQueue {
    private static final int ORDERING_POD = 0;

    /** Memory that is freed is offered to this many from the front. */
    private static final int MAX_RETRIES = 64;

    private final Job job;
    private final Links links;
    private final PipelineTable table;
    private final SequencedSet<Pipeline> queue = new LinkedHashSet<>();
    private boolean retryDue;
    private long progressNs;

    TurnQueue(Job job, Links links, PipelineTable table) {
        this.job = job;
        this.links = links;
        this.table = table;
    }

    /** Takes a TURN_REQUEST or a TURN. Neither needs its communicator to exist at this pod. */
    public void onFrame(Frame frame) {
        if (frame.type == FrameType.TURN_REQUEST) {
            BitSet.valueOf(frame.payloadLongs()).stream()
                    .forEach(pod -> links.send(pod, links.compose(FrameType.TURN, frame.communicator, frame.sequence)));
            return;
        }
        Pipeline pipeline = table.find(frame.communicator, frame.sequence);
        if (pipeline != null) {
            add(pipeline);
        }
    }

    /** Passes on a query for a pipeline that runs here or has ended. Of several pods' queries, the highest pod's survives. */
    public void onQuery(Frame query) {
        Pipeline pipeline = table.find(query.communicator, query.sequence);
        if (pipeline == null || query.key > pipeline.turnQueryOrigin) {
            if (pipeline != null) {
                pipeline.turnQueryOrigin = (int) query.key;
            }
            send(query.communicator, query.sequence, (int) query.key, BitSet.valueOf(query.payloadLongs()));
        }
    }

    void request(Pipeline pipeline) {
        if (pipeline.turnQueryOrigin >= 0) {
            return;
        }
        pipeline.turnQueryOrigin = job.self;
        BitSet pods = new BitSet();
        pods.set(job.self);
        pipeline.addPods(pods);
        if (pods.cardinality() == 1) {
            add(pipeline);
        } else {
            send(pipeline.communicator.id, pipeline.sequence, job.self, pods);
        }
    }

    @SuppressWarnings("ReferenceEquality") // A pipeline is one call's state, and has no value.
    boolean isFirst(Pipeline pipeline) {
        return !queue.isEmpty() && queue.getFirst() == pipeline;
    }

    /** When the queue last moved, which counts as progress for all that wait in it. */
    long progressNs(Pipeline pipeline, long ownNs) {
        return progressNs - ownNs > 0 && queue.contains(pipeline) && !isFirst(pipeline) ? progressNs : ownNs;
    }

    void onProgress(Pipeline pipeline, long nowNs) {
        if (isFirst(pipeline)) {
            progressNs = nowNs;
        }
    }

    void onMemoryFreed() {
        retryDue = !queue.isEmpty();
    }

    void remove(Pipeline pipeline) {
        if (!queue.isEmpty() && queue.remove(pipeline) && !queue.isEmpty()) {
            retryDue = true;
            // Its own time-out starts now.
            queue.getFirst().noteProgress();
        }
    }

    boolean isIdle() {
        return !retryDue;
    }

    /** Returns 0 if there was nothing to do. */
    int poll() {
        if (!retryDue) {
            return 0;
        }
        retryDue = false;
        // Copied first, since a slice that starts may fail its communicator, and so change the queue.
        for (Pipeline pipeline : queue.stream().limit(MAX_RETRIES).toList()) {
            pipeline.startSlices();
            if (pipeline.isStarved()) {
                break;
            }
        }
        return 1;
    }

    private void add(Pipeline pipeline) {
        queue.add(pipeline);
        retryDue = true;
    }

    private void send(long communicator, long sequence, int origin, BitSet pods) {
        int later = pods.nextSetBit(job.self + 1);
        int next = later < 0 ? pods.nextSetBit(0) : later;
        Frame frame =
                links.compose(next == origin ? FrameType.TURN_REQUEST : FrameType.TURN_QUERY, communicator, sequence);
        frame.key = origin;
        long[] words = pods.toLongArray();
        links.send(next == origin ? ORDERING_POD : next, frame, words, words.length);
    }
}
