package io.commjob.engine.collective;

import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Tells a pod that a rank waits in a collective, so that it checks its own members. The query lists those members,
 * since none of them may have created the communicator yet.
 *
 * @param pod the job's pod that sent it
 * @param caller the job's rank that made the call
 * @param members the job's ranks that must make it at the receiving pod
 */
record StallQuery(
        int pod,
        long sequence,
        Signature signature,
        int caller,
        long sinceNs,
        long deadlineNs,
        String communicator,
        List<Integer> members) {

    static StallQuery read(Frame frame, long nowNs) {
        ByteBuffer payload = ByteBuffer.wrap(frame.payloadArray());
        List<Integer> members = IntStream.range(0, payload.getInt())
                .mapToObj(_ -> payload.getInt())
                .toList();
        return new StallQuery(
                frame.pod,
                frame.sequence,
                new Signature().set(frame.signature),
                frame.source,
                nowNs - TimeUnit.MILLISECONDS.toNanos(frame.key),
                nowNs + TimeUnit.MILLISECONDS.toNanos(frame.value),
                StandardCharsets.UTF_8.decode(payload).toString(),
                members);
    }

    /** Sends it to a pod of the placement, with that pod's members in place of {@link #members}. */
    void send(Communicator on, int toPod, long nowNs) {
        List<Integer> ranks = on.jobRanksOf(toPod);
        byte[] name = communicator.getBytes(StandardCharsets.UTF_8);
        ByteBuffer payload = ByteBuffer.allocate(Integer.BYTES * (1 + ranks.size()) + name.length);
        payload.putInt(ranks.size());
        ranks.forEach(payload::putInt);
        Frame frame = on.compose(FrameType.STALL_QUERY, sequence);
        frame.signature.set(signature);
        frame.source = caller;
        frame.key = TimeUnit.NANOSECONDS.toMillis(nowNs - sinceNs);
        frame.value = TimeUnit.NANOSECONDS.toMillis(deadlineNs - nowNs);
        on.links.send(on.placement().jobPod(toPod), frame, payload.put(name).array());
    }

    String describe() {
        return Operation.describeCollective(signature.kindCode, sequence, communicator);
    }
}
