package io.commjob.engine;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.Reducer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A put or get at the initiator's pod, at the target's, or at the one pod of both. The target's rank takes no part. */
final class AccessRun extends Run {
    private final Pieces pieces = new Pieces();

    /** Null at the target's pod. */
    private @Nullable Hold hold;

    private boolean put;
    private int otherPod;
    private boolean awaitsReceipt;

    AccessRun(Parts parts) {
        super(parts);
    }

    void start(Hold through, Call call) {
        Context of = call.member.context;
        long id = parts.transfers.newId();
        hold = through;
        put = call.operation == Operation.PUT;
        otherPod = through.pod();
        awaitsReceipt = put && !isLocal();
        pieces.load(Objects.requireNonNull((put ? call.input : call.output).table), call.pieces);
        calls.add(call);
        if (isLocal()) {
            addStandIn(of.regions.held(through.handle));
        } else {
            Frame frame = parts.links.compose(Frame.Type.ACCESS, of.id, id);
            frame.value = through.handle;
            frame.key = call.operation;
            pieces.sendWith(parts.links, otherPod, frame);
        }
        parts.transfers.add(id, this);
        begin(of, id, pieces.slices());
    }

    void serve(Region region, Frame access) {
        hold = null;
        put = access.key == Operation.PUT;
        otherPod = access.pod;
        awaitsReceipt = false;
        pieces.load(access);
        addStandIn(region);
        parts.transfers.add(access.sequence, this);
        begin(region.owner.context, access.sequence, pieces.slices());
    }

    @Override
    void plan(long slice, Schedule schedule) {
        pieces.next();
        boolean atTarget = hold == null;
        if (isLocal()) {
            planCopies(schedule);
        } else if (put != atTarget) {
            planSend(schedule, atTarget);
        } else {
            planReceive(schedule, atTarget);
        }
    }

    @Override
    void onFrame(Frame frame) {
        if (frame.type == Frame.Type.RECEIPT) {
            awaitsReceipt = false;
            endIfDone();
        } else {
            exchange.onFrame(frame);
        }
    }

    @Override
    boolean awaitsMore() {
        return awaitsReceipt;
    }

    @Override
    void ended() {
        Hold through = hold;
        parts.transfers.remove(sequence);
        if (through == null || isLocal()) {
            calls.getLast().release();
        }
        if (through == null && put) {
            parts.links.send(otherPod, parts.links.compose(Frame.Type.RECEIPT, context.id, sequence));
        }
        calls.getFirst().run = null;
        calls.clear();
        parts.accesses.giveBack(this);
        if (through != null) {
            through.advance();
        }
    }

    @Override
    void drained() {
        parts.transfers.remove(sequence);
    }

    @Override
    int jobPod(int pod) {
        return otherPod;
    }

    @Override
    List<Integer> ranksAt(int pod) {
        return List.of(calls.getFirst().jobPeer());
    }

    @Override
    Reducer reducer() {
        throw new IllegalStateException("A transfer reduces nothing.");
    }

    private boolean isLocal() {
        return otherPod == parts.job.self;
    }

    private void addStandIn(Region region) {
        Call standIn = parts.calls.take();
        standIn.standIn(region, put ? Operation.PUT : Operation.GET);
        calls.add(standIn);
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
