package io.commjob.conformance;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportOptions;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** The transports, processes and memory of one test. The test's own thread drives every transport in turn. */
public final class Testbed implements AutoCloseable {
    public static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final Class<? extends Transport> type;
    private final TransportOptions options;
    private final List<Pod> pods = new ArrayList<>();
    private final List<EchoProcess> processes = new ArrayList<>();
    private final Arena arena = Arena.ofShared();
    private final SplittableRandom random = new SplittableRandom(1);

    public Testbed(Class<? extends Transport> type, TransportOptions options) {
        this.type = type;
        this.options = options;
    }

    public static byte[] token() {
        return "the token of this attempt".getBytes(UTF_8);
    }

    public static List<byte[]> roster(Pod... members) {
        return Arrays.stream(members).map(pod -> pod.transport.address()).toList();
    }

    public TransportOptions options() {
        return options;
    }

    public Pod open() {
        return open(0);
    }

    public Pod open(int port) {
        InetSocketAddress listenAt = new InetSocketAddress(options.listenAt().getAddress(), port);
        Pod pod =
                new Pod(EchoProcess.open(type, new TransportOptions(listenAt, options.rdma(), options.sharedMemory())));
        pods.add(pod);
        return pod;
    }

    /** Opens and starts the members of one attempt. */
    public Pod[] attempt(int size) {
        Pod[] members = Stream.generate(this::open).limit(size).toArray(Pod[]::new);
        start(members);
        return members;
    }

    public void start(Pod... members) {
        for (int i = 0; i < members.length; i++) {
            members[i].start(i, roster(members), token());
        }
    }

    public EchoProcess spawn(Pod parent, Map<String, String> variables) {
        EchoProcess process = new EchoProcess(type, options, parent.transport.address(), variables);
        processes.add(process);
        return process;
    }

    /** Starts the pod with a peer in another process, and returns after one round trip. */
    public EchoProcess connectToProcess(Pod pod, Map<String, String> variables) {
        EchoProcess process = spawn(pod, variables);
        pod.start(0, List.of(pod.transport.address(), process.address()), token());
        assertEchoed(pod, 100);
        return process;
    }

    public MemorySegment zeros(long bytes) {
        return arena.allocate(bytes, Long.BYTES);
    }

    public MemorySegment randomBytes(int bytes) {
        byte[] content = new byte[bytes];
        random.nextBytes(content);
        return arena.allocateFrom(JAVA_BYTE, content);
    }

    public void await(BooleanSupplier condition) {
        long deadlineNs = System.nanoTime() + TIMEOUT.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadlineNs > 0) {
                throw new AssertionError("The condition did not hold within " + TIMEOUT.toSeconds() + " s.");
            }
            if (progress() == 0) {
                LockSupport.parkNanos(50_000);
            }
        }
    }

    public void await(Outcome... outcomes) {
        await(() -> Arrays.stream(outcomes).allMatch(Outcome::ended));
    }

    public int progress() {
        int events = 0;
        for (Pod pod : pods) {
            events += pod.transport.progress();
        }
        return events;
    }

    /** Moves one message and checks that it arrived whole. */
    public void assertDelivered(Pod from, Pod to, int toIndex, long tag, int bytes) {
        MemorySegment buffer = zeros(bytes);
        assertArrives(to.receive(tag, buffer), buffer, from, toIndex, tag);
    }

    public void assertEchoed(Pod pod, int bytes) {
        MemorySegment buffer = zeros(bytes);
        assertArrives(pod.receive(EchoProcess.TAG, buffer), buffer, pod, 1, EchoProcess.TAG);
    }

    /** Sends to a receive that is posted already, and checks that exactly this message filled its buffer. */
    public void assertArrives(Outcome received, MemorySegment buffer, Pod from, int toIndex, long tag) {
        MemorySegment data = randomBytes((int) buffer.byteSize());
        Outcome sent = from.send(toIndex, tag, data);
        await(() -> sent.failure() != null || (sent.ended() && received.ended()));
        assertThat(sent.failure()).isNull();
        assertThat(received.failure()).isNull();
        assertThat(sent.bytes()).isEqualTo(data.byteSize());
        assertThat(received.bytes()).isEqualTo(data.byteSize());
        assertThat(buffer.mismatch(data)).isEqualTo(-1);
    }

    @Override
    public void close() {
        pods.forEach(pod -> pod.transport.close());
        processes.forEach(EchoProcess::close);
        arena.close();
    }
}
