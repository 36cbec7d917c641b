package io.commjob.engine;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/**
 * Word that some rank waits in a collective. It names the receiving pod's members, since none of them may have made the
 * communicator yet.
 *
 * @param pod the job's pod that sent it
 * @param caller the job's rank that made the call
 * @param members the job's ranks that must make it at the receiving pod
 */
record Probe(
        int pod,
        long sequence,
        Signature signature,
        int caller,
        long sinceNs,
        long deadlineNs,
        String communicator,
        List<Integer> members) {

    static Probe read(Frame frame, long nowNs) {
        ByteBuffer payload = ByteBuffer.wrap(frame.payloadArray());
        List<Integer> members = IntStream.range(0, payload.getInt())
                .mapToObj(_ -> payload.getInt())
                .toList();
        return new Probe(
                frame.pod,
                frame.sequence,
                new Signature().set(frame.signature),
                frame.source,
                nowNs - TimeUnit.MILLISECONDS.toNanos(frame.key),
                nowNs + TimeUnit.MILLISECONDS.toNanos(frame.value),
                StandardCharsets.UTF_8.decode(payload).toString(),
                members);
    }

    Probe addressedTo(List<Integer> ranks) {
        return new Probe(pod, sequence, signature, caller, sinceNs, deadlineNs, communicator, ranks);
    }

    void send(Links links, int toPod, long context, long nowNs) {
        byte[] name = communicator.getBytes(StandardCharsets.UTF_8);
        ByteBuffer payload = ByteBuffer.allocate(Integer.BYTES * (1 + members.size()) + name.length);
        payload.putInt(members.size());
        members.forEach(payload::putInt);
        Frame frame = links.compose(Frame.Type.PROBE, context, sequence);
        frame.signature.set(signature);
        frame.source = caller;
        frame.key = TimeUnit.NANOSECONDS.toMillis(nowNs - sinceNs);
        frame.value = TimeUnit.NANOSECONDS.toMillis(deadlineNs - nowNs);
        links.send(toPod, frame, payload.put(name).array());
    }

    String describe() {
        return Operation.describeCollective(signature.kindCode, sequence, communicator);
    }
}
