package io.commjob.engine.onesided;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.base.Operation;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import io.commjob.engine.pipeline.TransferPipeline;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves a put or get at the origin's pod, at the target's, or in the one pod of both. The target rank takes no part. */
final class AccessPipeline extends TransferPipeline {
    private final OneSidedResources resources;
    private final CallTable callTable;
    private final Links links;
    private final PieceSlicer pieces = new PieceSlicer();

    /** Null at the target's pod. */
    private @Nullable RegionAttachment attachment;

    private boolean put;
    private boolean local;
    private boolean awaitsAck;

    AccessPipeline(OneSidedResources resources, CallTable callTable, Links links) {
        super(resources.pipelines);
        this.resources = resources;
        this.callTable = callTable;
        this.links = links;
    }

    /** Starts it at the origin. */
    void start(RegionAttachment through, Call call) {
        long id = resources.pipelines.newTransferId();
        attachment = through;
        put = call.operation == Operation.PUT;
        otherPod = through.pod();
        local = otherPod == call.member.communicator.job.self;
        awaitsAck = put && !local;
        pieces.load(Objects.requireNonNull((put ? call.input : call.output).table), call.pieces);
        calls.add(call);
        if (local) {
            addPassiveCall(through.localRegion());
        } else {
            Frame frame = links.compose(FrameType.ACCESS, call.member.communicator.id, id);
            frame.value = through.handle;
            frame.key = call.operation;
            pieces.sendWith(links, otherPod, frame);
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
    protected void plan(long slice, Schedule schedule) {
        pieces.next();
        boolean atTarget = attachment == null;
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
    protected boolean awaitsAck() {
        return awaitsAck;
    }

    @Override
    protected void onComplete() {
        RegionAttachment through = attachment;
        if (through == null || local) {
            calls.getLast().release();
        }
        if (through == null && put) {
            links.send(otherPod, links.compose(FrameType.PUT_ACK, communicator.id, sequence));
        }
        calls.getFirst().pipeline = null;
        calls.clear();
        resources.pool.release(this);
        if (through != null) {
            through.advance();
        }
    }

    private void addPassiveCall(Region region) {
        calls.add(callTable.beginPassive(region.owner, put ? Operation.PUT : Operation.GET, region.memory));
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
            schedule.send(0, 0, schedule.input(0, pieces.offset(pieces.first, inRegion), pieces.bytes), pieces.bytes);
            return;
        }
        long packed = schedule.scratch(pieces.bytes);
        long at = packed;
        for (int piece = pieces.first; piece < pieces.end; piece++) {
            long bytes = pieces.bytes(piece);
            schedule.copy(at, schedule.input(0, pieces.offset(piece, inRegion), bytes), bytes);
            at += bytes;
        }
        schedule.send(0, 0, packed, pieces.bytes);
    }

    private void planReceive(Schedule schedule, boolean inRegion) {
        if (pieces.end - pieces.first == 1) {
            schedule.receive(
                    0, 0, schedule.output(0, pieces.offset(pieces.first, inRegion), pieces.bytes), pieces.bytes);
            return;
        }
        long at = schedule.scratch(pieces.bytes);
        schedule.await(schedule.receive(0, 0, at, pieces.bytes));
        for (int piece = pieces.first; piece < pieces.end; piece++) {
            long bytes = pieces.bytes(piece);
            schedule.copy(schedule.output(0, pieces.offset(piece, inRegion), bytes), at, bytes);
            at += bytes;
        }
    }
}
