package io.commjob.engine.pipeline;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.api.Transport;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import io.commjob.engine.system.Native;
import java.util.BitSet;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Matches a pipeline's sends and receives with those of other pods. A small message is sent eagerly, inside a frame,
 * while credit lasts. Any other waits for its receiver's grant, and then goes from buffer to buffer with no copy here.
 */
final class Exchange {
    private static final int POD_BITS = 13;

    /** Copying this much costs the engine about as much as a grant does. */
    private static final int BULK_EAGER_BYTES = 4 << 10;

    /** A send or receive that has not ended. */
    static final class Message implements Transport.Completion {
        @SuppressWarnings("NullAway.Init") // Set on each use.
        private Slice slice;

        private int step;
        private int pod;
        private long key;
        private long address;
        private long length;
        private boolean incoming;

        @Override
        public void done(long bytes) {
            Pipeline pipeline = slice.pipeline;
            pipeline.outstanding--;
            // A short message means that the sender has failed. Its reason comes in a frame.
            if (pipeline.failure == null && (!incoming || bytes == length)) {
                end();
            }
        }

        @Override
        public void failed(String reason) {
            slice.pipeline.outstanding--;
            slice.pipeline.exchange.links.reportFailure(pod, reason);
        }

        private void end() {
            slice.messageEnded(step);
            slice.pipeline.exchange.messages.release(this);
        }
    }

    private final Pipeline pipeline;
    private final Links links;
    private final ObjectPool<Message> messages;

    /** By key and pod: a step that waits for its frame, or a frame that waits for its step. */
    private final Long2ObjectHashMap<Object> inbound = new Long2ObjectHashMap<>();

    private final Long2ObjectHashMap<Object> outbound = new Long2ObjectHashMap<>();

    /** The pods that this pipeline has sent a grant to. */
    private final BitSet granted = new BitSet(0);

    Exchange(Pipeline pipeline, Links links, ObjectPool<Message> messages) {
        this.pipeline = pipeline;
        this.links = links;
        this.messages = messages;
    }

    void send(Slice slice, int index, Schedule.Step step, long address) {
        int pod = pipeline.jobPod(step.first);
        long key = key(slice, step);
        if (step.bytes <= eagerBytes() && links.takeCredit(pod, step.bytes)) {
            links.send(pod, compose(FrameType.DATA, key), address, (int) step.bytes);
            return;
        }
        Message message = start(slice, index, step, address, false);
        if (outbound.remove(slot(key, pod)) instanceof Frame grant) {
            transmit(message, grant);
            links.release(grant);
            return;
        }
        outbound.put(slot(key, pod), message);
        if (step.bytes <= eagerBytes()) {
            links.send(pod, compose(FrameType.GRANT_REQUEST, key));
        }
    }

    void receive(Slice slice, int index, Schedule.Step step, long address) {
        Message message = start(slice, index, step, address, true);
        long slot = slot(message.key, message.pod);
        if (step.bytes > eagerBytes()) {
            grant(message);
        } else if (inbound.remove(slot) instanceof Frame frame) {
            onData(message, frame);
            links.release(frame);
        } else {
            inbound.put(slot, message);
        }
    }

    void onFrame(Frame frame) {
        boolean isGrant = frame.type == FrameType.GRANT;
        Long2ObjectHashMap<Object> waiting = isGrant ? outbound : inbound;
        long slot = slot(frame.key, frame.pod);
        if (!(waiting.remove(slot) instanceof Message message)) {
            waiting.put(slot, links.retain(frame));
        } else if (isGrant) {
            transmit(message, frame);
        } else {
            onData(message, frame);
        }
    }

    /** Frees the receive buffers at both ends: declines the grants that it has, and has other pods decline its own. */
    void abort(Failure cause) {
        for (Long2ObjectHashMap<Object> waiting : List.of(inbound, outbound)) {
            for (Object entry : List.copyOf(waiting.values())) {
                if (entry instanceof Frame frame) {
                    pipeline.communicator.rejectFrame(frame);
                    links.release(frame);
                }
            }
            waiting.clear();
        }
        granted.stream().forEach(pod -> pipeline.communicator.sendFailure(pod, cause));
    }

    void clear() {
        granted.clear();
    }

    private int eagerBytes() {
        return pipeline.isBulk() ? BULK_EAGER_BYTES : Frame.EAGER_BYTES;
    }

    private Message start(Slice slice, int index, Schedule.Step step, long address, boolean incoming) {
        Message message = messages.acquire();
        message.slice = slice;
        message.step = index;
        message.pod = pipeline.jobPod(step.first);
        message.key = key(slice, step);
        message.address = address;
        message.length = step.bytes;
        message.incoming = incoming;
        slice.messageStarted(index);
        return message;
    }

    private void onData(Message message, Frame frame) {
        if (frame.type == FrameType.GRANT_REQUEST) {
            grant(message);
            return;
        }
        checkLength(message, frame.payloadBytes);
        Native.copy(message.address, frame.payload, message.length);
        message.end();
    }

    private void grant(Message message) {
        pipeline.outstanding++;
        granted.set(message.pod);
        long tag = links.expect(message.pod, message.address, message.length, message);
        Frame frame = compose(FrameType.GRANT, message.key);
        frame.value = tag;
        frame.tag = (int) message.length;
        links.send(message.pod, frame);
    }

    private void transmit(Message message, Frame grant) {
        checkLength(message, grant.tag);
        pipeline.outstanding++;
        if (links.sendGranted(message.pod, grant.value, message.address, message.length, message)) {
            message.done(message.length);
        }
    }

    private Frame compose(FrameType type, long key) {
        Frame frame = pipeline.communicator.compose(type, pipeline.sequence);
        frame.signature.set(pipeline.signature());
        frame.key = key;
        return frame;
    }

    private static void checkLength(Message message, long otherLength) {
        if (message.length != otherLength) {
            throw new IllegalStateException(
                    "Two pods planned " + message.length + " and " + otherLength + " bytes for one message of "
                            + message.slice.pipeline.calls.getFirst().describe() + ".");
        }
    }

    private static long key(Slice slice, Schedule.Step step) {
        return slice.index * Schedule.TAGS + step.second;
    }

    private static long slot(long key, int pod) {
        return key << POD_BITS | pod;
    }
}
