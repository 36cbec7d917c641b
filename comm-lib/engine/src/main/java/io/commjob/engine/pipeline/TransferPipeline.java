package io.commjob.engine.pipeline;

import java.util.List;

/** A pipeline between two ranks. Whichever pod its schedule names is the other rank's. */
public abstract class TransferPipeline extends Pipeline {
    /** The job's number for the other rank's pod, which may be this one. */
    protected int otherPod;

    protected TransferPipeline(PipelineTable table) {
        super(table);
    }

    @Override
    protected final int jobPod(int pod) {
        return otherPod;
    }

    @Override
    protected final List<Integer> ranksAt(int pod) {
        return List.of(calls.getFirst().jobPeer());
    }
}
