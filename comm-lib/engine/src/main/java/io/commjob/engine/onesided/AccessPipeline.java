package io.commjob.engine.onesided;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.base.Operation;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.pipeline.Pipeline;
import java.util.BitSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves a put or get at the origin's pod, at the target's, or in the one pod of both. The target rank takes no part. */
final class AccessPipeline extends Pipeline {
    private final OneSidedResources resources;
    private final PieceSlicer pieces = new PieceSlicer();

    /** Null at the target's pod. */
    private @Nullable RegionAttachment attachment;

    private int otherPod;
    private boolean put;
    private boolean local;

    AccessPipeline(OneSidedResources resources) {
        super(resources.pipelines);
        this.resources = resources;
    }

    /** Starts it at the origin. */
    void start(RegionAttachment origin, Call call) {
        long id = resources.pipelines.newTransferId();
        attachment = origin;
        communicator = call.member.communicator;
        put = call.operation == Operation.PUT;
        otherPod = origin.pod();
        local = otherPod == communicator.job.self;
        awaitsAck = put && !local;
        pieces.load(Objects.requireNonNull((put ? call.input : call.output).table), call.pieces);
        calls.add(call);
        if (local) {
            addPassiveCall(origin.localRegion());
        } else {
            Frame frame = communicator.compose(FrameType.ACCESS, id);
            frame.value = origin.handle;
            frame.key = call.operation;
            pieces.sendWith(communicator.links, otherPod, frame);
        }
        begin(id, pieces.slices());
    }

    /** Starts it at the target, for an origin in another pod. */
    void serve(Region region, Frame access) {
        attachment = null;
        put = access.key == Operation.PUT;
        otherPod = access.pod;
        local = false;
        awaitsAck = false;
        pieces.load(access);
        addPassiveCall(region);
        begin(access.sequence, pieces.slices());
    }

    @Override
    protected void addPods(BitSet pods) {
        pods.set(otherPod);
    }

    @Override
    protected void plan(long slice, Schedule schedule) {
        pieces.next();
        boolean atTarget = attachment == null;
        if (attachment != null) {
            // Later transfers and flushes wait for this one.
            attachment.member.noteQueueMoved(attachment.owner, Member.Queue.ONE_SIDED, progressNs());
        }
        if (local) {
            planCopies(schedule);
        } else if (put != atTarget) {
            planSend(schedule, atTarget);
        } else {
            planReceive(schedule, atTarget);
        }
    }

    @Override
    public void onFrame(Frame frame) {
        if (frame.type == FrameType.PUT_ACK) {
            awaitsAck = false;
            completeIfDone();
        } else {
            super.onFrame(frame);
        }
    }

    @Override
    protected void onComplete() {
        RegionAttachment origin = attachment;
        if (origin == null || local) {
            calls.getLast().release();
        }
        if (origin == null && put) {
            communicator.links.send(otherPod, communicator.compose(FrameType.PUT_ACK, sequence));
        }
        calls.getFirst().pipeline = null;
        calls.clear();
        resources.pool.release(this);
        if (origin != null) {
            origin.advance();
        }
    }

    private void addPassiveCall(Region region) {
        calls.add(resources.calls.beginPassive(region.owner, put ? Operation.PUT : Operation.GET, region.memory));
    }

    private void planCopies(Schedule schedule) {
        for (int piece = pieces.first; piece < pieces.end; piece++) {
            long bytes = pieces.bytes(piece);
            schedule.copy(
                    schedule.output(put ? 1 : 0, pieces.offset(piece, put), bytes),
                    schedule.input(put ? 0 : 1, pieces.offset(piece, !put), bytes),
                    bytes);
        }
    }

    private void planSend(Schedule schedule, boolean inRegion) {
        if (pieces.end - pieces.first == 1) {
            schedule.send(
                    otherPod, 0, schedule.input(0, pieces.offset(pieces.first, inRegion), pieces.bytes), pieces.bytes);
            return;
        }
        long packed = schedule.scratch(pieces.bytes);
        long at = packed;
        for (int piece = pieces.first; piece < pieces.end; piece++) {
            long bytes = pieces.bytes(piece);
            schedule.copy(at, schedule.input(0, pieces.offset(piece, inRegion), bytes), bytes);
            at += bytes;
        }
        schedule.send(otherPod, 0, packed, pieces.bytes);
    }

    private void planReceive(Schedule schedule, boolean inRegion) {
        if (pieces.end - pieces.first == 1) {
            schedule.receive(
                    otherPod, 0, schedule.output(0, pieces.offset(pieces.first, inRegion), pieces.bytes), pieces.bytes);
            return;
        }
        long at = schedule.scratch(pieces.bytes);
        schedule.await(schedule.receive(otherPod, 0, at, pieces.bytes));
        for (int piece = pieces.first; piece < pieces.end; piece++) {
            long bytes = pieces.bytes(piece);
            schedule.copy(schedule.output(0, pieces.offset(piece, inRegion), bytes), at, bytes);
            at += bytes;
        }
    }
}
