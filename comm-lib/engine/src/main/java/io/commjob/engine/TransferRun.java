package io.commjob.engine;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.Reducer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bytes of a matched message: sent, received, or copied where both ends are in this pod. */
final class TransferRun extends Run {
    private static final long SLICE_BYTES = 256 << 10;

    private boolean sends;
    private boolean receives;
    private int otherPod;
    private long bytes;

    /** A small message that has come whole, for a buffer that only the client can reach. */
    private @Nullable Frame whole;

    TransferRun(Parts parts) {
        super(parts);
    }

    /** Takes the ends that are in this pod. */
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
        begin(calls.getFirst().member.context, id, Math.max(1, Math.ceilDiv(bytes, SLICE_BYTES)));
    }

    void startDelivery(Call receive, Frame message) {
        whole = message;
        start(message.sequence, null, receive, message.pod);
    }

    @Override
    void plan(long slice, Schedule schedule) {
        long offset = slice * SLICE_BYTES;
        long size = Math.min(SLICE_BYTES, bytes - offset);
        if (whole != null) {
            schedule.output(0, 0, size);
        } else if (sends && receives) {
            schedule.copy(schedule.output(1, offset, size), schedule.input(0, offset, size), size);
        } else if (sends) {
            schedule.send(0, 0, schedule.input(0, offset, size), size);
        } else {
            schedule.receive(0, 0, schedule.output(0, offset, size), size);
        }
    }

    @Override
    void prepare(Slice slice) {
        if (whole != null) {
            slice.fill(0, whole.payload, whole.payloadBytes);
        }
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

    @Override
    void onFrame(Frame frame) {
        exchange.onFrame(frame);
    }

    @Override
    void ended() {
        succeedAll();
        finish(true);
    }

    @Override
    void drained() {
        finish(false);
    }

    private void finish(boolean reusable) {
        if (whole != null) {
            parts.links.release(whole);
            whole = null;
        }
        parts.pointToPoint.onTransferOver(this, reusable);
    }
}
