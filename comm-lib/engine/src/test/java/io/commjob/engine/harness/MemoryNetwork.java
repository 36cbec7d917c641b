package io.commjob.engine.harness;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Transport;
import io.commjob.engine.system.Libc;
import io.commjob.engine.system.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Transports that promise no more than the interface does. Messages are delayed and reordered, and half of them are read
 * from the sender's memory only at their match, so memory that is reused too early gives a wrong result.
 */
public final class MemoryNetwork {
    private static final int MAX_DELAY_POLLS = 6;
    private static final int POLLIN = 1;

    private final Object lock = new Object();
    private final SplittableRandom random;
    private final List<Endpoint> endpoints;
    private final Set<List<Integer>> blocked = new HashSet<>();

    private volatile boolean sleepsTimeOut = true;

    public MemoryNetwork(int pods, long seed) {
        random = new SplittableRandom(seed);
        endpoints = IntStream.range(0, pods).mapToObj(Endpoint::new).toList();
    }

    public Transport endpoint(int pod) {
        return endpoints.get(pod);
    }

    /** Holds back what one pod sends to another, silently. */
    public void block(int from, int to) {
        synchronized (lock) {
            blocked.add(List.of(from, to));
        }
    }

    /** From now on only a wake-up ends a sleep, so one that is missing shows as a hang and not as a delay. */
    public void disableSleepTimeouts() {
        sleepsTimeOut = false;
        endpoints.forEach(Endpoint::wakeUp);
    }

    public boolean isAsleep(int pod) {
        return endpoints.get(pod).asleep;
    }

    public void unblockAll() {
        synchronized (lock) {
            blocked.clear();
        }
        endpoints.forEach(Endpoint::wakeUp);
    }

    /** Tells one pod that its connection to another has broken. */
    public void reportBroken(int pod, int peer, String reason) {
        Endpoint endpoint = endpoints.get(pod);
        synchronized (lock) {
            endpoint.callbacks.add(() -> endpoint.listener.peerFailed(peer, reason));
        }
        endpoint.wakeUp();
    }

    private static final class Message {
        Endpoint sender;
        long tag;
        long address;
        long bytes;
        byte[] copy;
        Transport.Completion completion;
        int delay;
    }

    private record Receive(long address, long capacity, Transport.Completion completion) {}

    private final class Endpoint implements Transport {
        private final int pod;
        private final List<Message> arriving = new ArrayList<>();
        private final Map<Long, ArrayDeque<Receive>> receives = new HashMap<>();
        private final ArrayDeque<Runnable> callbacks = new ArrayDeque<>();
        private final Set<Integer> peers = new HashSet<>();
        private final int eventFd = Libc.eventFd();
        private final MemorySegment pollFds = Arena.ofAuto().allocateFrom(JAVA_INT, eventFd, POLLIN, -1, POLLIN);
        private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
        private final MemorySegment drained = Arena.ofAuto().allocate(JAVA_LONG);
        private volatile boolean asleep;
        private PeerListener listener;
        private boolean closed;

        Endpoint(int pod) {
            this.pod = pod;
        }

        @Override
        public byte[] address() {
            return new byte[] {(byte) pod};
        }

        @Override
        public void start(int self, List<byte[]> addresses, byte[] token, PeerListener peerListener) {
            listener = peerListener;
        }

        @Override
        public void register(long address, long bytes) {}

        @Override
        public boolean send(int peer, long tag, long address, long bytes, Completion completion) {
            if (peer == pod || tag < 0) {
                throw new AssertionError("Pod " + pod + " sends to " + peer + " with tag " + tag);
            }
            Message message = new Message();
            message.sender = this;
            message.tag = tag;
            message.address = address;
            message.bytes = bytes;
            message.completion = completion;
            boolean copied;
            synchronized (lock) {
                peers.add(peer);
                message.delay = random.nextInt(MAX_DELAY_POLLS);
                copied = random.nextBoolean();
                if (copied) {
                    message.copy = Native.MEMORY.asSlice(address, bytes).toArray(ValueLayout.JAVA_BYTE);
                }
                endpoints.get(peer).arriving.add(message);
            }
            endpoints.get(peer).wakeUp();
            return copied;
        }

        @Override
        public void receive(long tag, long address, long capacity, Completion completion) {
            synchronized (lock) {
                receives.computeIfAbsent(tag, _ -> new ArrayDeque<>()).add(new Receive(address, capacity, completion));
            }
        }

        @Override
        public int progress() {
            List<Runnable> due;
            int delayed = 0;
            synchronized (lock) {
                if (arriving.isEmpty() && callbacks.isEmpty()) {
                    return 0;
                }
                for (Message message : List.copyOf(arriving)) {
                    if (blocked.contains(List.of(message.sender.pod, pod))) {
                        continue;
                    }
                    if (message.delay-- > 0) {
                        delayed++;
                    } else if (receives.containsKey(message.tag)) {
                        arriving.remove(message);
                        deliver(message);
                    }
                }
                due = List.copyOf(callbacks);
                callbacks.clear();
            }
            due.forEach(Runnable::run);
            return due.size() + delayed;
        }

        @Override
        public void wakeOn(int descriptor) {
            pollFds.setAtIndex(JAVA_INT, 2, descriptor);
        }

        @Override
        public void sleep(int timeoutMs) {
            asleep = true;
            Libc.poll(pollFds.address(), 2, sleepsTimeOut ? timeoutMs : 300_000);
            asleep = false;
            Libc.read(eventFd, drained.address(), Long.BYTES);
        }

        @Override
        public void wakeUp() {
            synchronized (lock) {
                if (!closed) {
                    Libc.write(eventFd, one.address(), Long.BYTES);
                }
            }
        }

        @Override
        public List<Lane> lanes() {
            synchronized (lock) {
                return peers.stream()
                        .map(peer -> new Lane(peer, "memory", "none", false))
                        .toList();
            }
        }

        @Override
        public void close() {
            synchronized (lock) {
                if (!closed) {
                    Libc.close(eventFd);
                }
                closed = true;
                receives.clear();
                callbacks.clear();
            }
        }

        private void deliver(Message message) {
            if (message.copy == null && message.sender.closed) {
                return;
            }
            Receive receive = receives.get(message.tag).remove();
            receives.values().removeIf(ArrayDeque::isEmpty);
            if (message.bytes > receive.capacity) {
                throw new AssertionError(message.bytes + " bytes came for a buffer of " + receive.capacity);
            }
            if (message.copy != null) {
                Native.MEMORY.asSlice(receive.address).copyFrom(MemorySegment.ofArray(message.copy));
            } else {
                Native.copy(receive.address, message.address, message.bytes);
                message.sender.callbacks.add(() -> message.completion.done(message.bytes));
                message.sender.wakeUp();
            }
            callbacks.add(() -> receive.completion.done(message.bytes));
        }
    }
}
