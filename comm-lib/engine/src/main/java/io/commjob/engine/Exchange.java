package io.commjob.engine;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.api.Transport;
import io.commjob.engine.system.Native;
import java.util.BitSet;
import java.util.List;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Matches a run's sends and receives with those of other pods. A small message goes inside a frame while credit lasts.
 * Any other moves only after its receiver has granted it, from buffer to buffer with no copy here.
 */
final class Exchange {
    private static final int POD_BITS = 13;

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
            Run run = slice.run;
            run.outstanding--;
            // A short message is a sender that has failed; its reason comes in a frame.
            if (run.failure == null && (!incoming || bytes == length)) {
                end();
            }
        }

        @Override
        public void failed(String reason) {
            slice.run.outstanding--;
            slice.run.parts.links.broke(pod, reason);
        }

        private void end() {
            slice.messageEnded(step);
            slice.run.parts.scheduler.messages.giveBack(this);
        }
    }

    private final Parts parts;
    private final Run run;

    /** By key and pod: a step that waits for its frame, or a frame that waits for its step. */
    private final Long2ObjectHashMap<Object> inbound = new Long2ObjectHashMap<>();

    private final Long2ObjectHashMap<Object> outbound = new Long2ObjectHashMap<>();

    /** The pods that hold or have held a grant. */
    private final BitSet granted = new BitSet(0);

    Exchange(Parts parts, Run run) {
        this.parts = parts;
        this.run = run;
    }

    void send(Slice slice, int index, Schedule.Step step, long address) {
        int pod = run.jobPod(step.first);
        long key = key(slice, step);
        if (parts.links.takeCredit(pod, step.bytes)) {
            parts.links.send(pod, compose(Frame.Type.DATA, key), address, (int) step.bytes);
            return;
        }
        Message message = start(slice, index, step, address, false);
        if (outbound.remove(slot(key, pod)) instanceof Frame grant) {
            transmit(message, grant);
            parts.links.release(grant);
            return;
        }
        outbound.put(slot(key, pod), message);
        if (step.bytes <= Frame.EAGER_BYTES) {
            parts.links.send(pod, compose(Frame.Type.ASK, key));
        }
    }

    void receive(Slice slice, int index, Schedule.Step step, long address) {
        Message message = start(slice, index, step, address, true);
        long slot = slot(message.key, message.pod);
        if (step.bytes > Frame.EAGER_BYTES) {
            grant(message);
        } else if (inbound.remove(slot) instanceof Frame frame) {
            take(message, frame);
            parts.links.release(frame);
        } else {
            inbound.put(slot, message);
        }
    }

    void onFrame(Frame frame) {
        boolean isGrant = frame.type == Frame.Type.GRANT;
        Long2ObjectHashMap<Object> waiting = isGrant ? outbound : inbound;
        long slot = slot(frame.key, frame.pod);
        if (!(waiting.remove(slot) instanceof Message message)) {
            waiting.put(slot, parts.links.keep(frame));
        } else if (isGrant) {
            transmit(message, frame);
        } else {
            take(message, frame);
        }
    }

    /** Frees the other pods' buffers that wait for us, and has them free ours. */
    void abandon(Failure cause) {
        for (Long2ObjectHashMap<Object> waiting : List.of(inbound, outbound)) {
            for (Object entry : List.copyOf(waiting.values())) {
                if (entry instanceof Frame frame) {
                    run.context.turnAway(frame, cause);
                    parts.links.release(frame);
                }
            }
            waiting.clear();
        }
        granted.stream().forEach(pod -> run.context.tell(pod, cause));
    }

    void clear() {
        granted.clear();
    }

    private Message start(Slice slice, int index, Schedule.Step step, long address, boolean incoming) {
        Message message = parts.scheduler.messages.take();
        message.slice = slice;
        message.step = index;
        message.pod = run.jobPod(step.first);
        message.key = key(slice, step);
        message.address = address;
        message.length = step.bytes;
        message.incoming = incoming;
        slice.messageStarted(index);
        return message;
    }

    private void take(Message message, Frame frame) {
        if (frame.type == Frame.Type.ASK) {
            grant(message);
            return;
        }
        checkLength(message, frame.payloadBytes);
        Native.copy(message.address, frame.payload, message.length);
        message.end();
    }

    private void grant(Message message) {
        run.outstanding++;
        granted.set(message.pod);
        long tag = parts.links.expect(message.pod, message.address, message.length, message);
        Frame frame = compose(Frame.Type.GRANT, message.key);
        frame.value = tag;
        frame.tag = (int) message.length;
        parts.links.send(message.pod, frame);
    }

    private void transmit(Message message, Frame grant) {
        checkLength(message, grant.tag);
        run.outstanding++;
        if (parts.links.sendGranted(message.pod, grant.value, message.address, message.length, message)) {
            message.done(message.length);
        }
    }

    private Frame compose(Frame.Type type, long key) {
        Frame frame = parts.links.compose(type, run.context.id, run.sequence);
        frame.signature.set(run.signature());
        frame.key = key;
        return frame;
    }

    private static void checkLength(Message message, long theirs) {
        if (message.length != theirs) {
            throw new IllegalStateException(
                    "Two pods planned " + message.length + " and " + theirs + " bytes for one message of "
                            + message.slice.run.calls.getFirst().describe() + ".");
        }
    }

    private static long key(Slice slice, Schedule.Step step) {
        return slice.index * Schedule.TAGS + step.second;
    }

    private static long slot(long key, int pod) {
        return key << POD_BITS | pod;
    }
}
