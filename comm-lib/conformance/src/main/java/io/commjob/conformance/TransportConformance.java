package io.commjob.conformance;

import static io.commjob.conformance.Testbed.TIMEOUT;
import static io.commjob.conformance.Testbed.roster;
import static io.commjob.conformance.Testbed.token;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.sun.management.ThreadMXBean;
import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract of {@link Transport} as tests. A transport's module extends this class and names its own. */
public abstract class TransportConformance {
    protected static final TransportOptions LOOPBACK =
            new TransportOptions(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), false, false);

    private static final int FRAME = (64 << 10) + 128;
    private static final int LARGE = 1 << 20;
    private static final int BEYOND_SOCKET_BUFFERS = 64 << 20;
    private static final int FOREVER_MS = (int) Duration.ofHours(1).toMillis();

    /** Shorter than the 20 s between UCX's keep-alives, which would hide a lost wake-up. */
    private static final Duration MAX_SLEEP = Duration.ofSeconds(15);

    protected final Testbed bed;

    private final int hugeBytes;

    protected TransportConformance(Class<? extends Transport> type, TransportOptions options) {
        this(type, options, Integer.MAX_VALUE);
    }

    /** For a device that limits the length of a message. */
    protected TransportConformance(Class<? extends Transport> type, TransportOptions options, int maxMessageBytes) {
        bed = new Testbed(type, options);
        hugeBytes = Math.min(BEYOND_SOCKET_BUFFERS, maxMessageBytes);
    }

    @AfterEach
    void closeEverything() {
        bed.close();
    }

    @Test
    void deliversEverySizeInBothDirections() {
        Pod[] pods = bed.attempt(2);
        for (int bytes :
                new int[] {0, 1, 127, 8192, FRAME, (256 << 10) - 1, 256 << 10, LARGE + 3, Math.min(9 << 20, hugeBytes)
                }) {
            bed.assertDelivered(pods[0], pods[1], 1, 0, bytes);
            bed.assertDelivered(pods[1], pods[0], 0, (1L << 48) - 1, bytes);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 16, FRAME, LARGE})
    void keepsAMessageUntilItsReceiveIsPosted(int bytes) {
        Pod[] pods = bed.attempt(2);
        MemorySegment data = bed.randomBytes(bytes);
        Outcome sent = pods[0].send(1, 5, data);
        bed.assertDelivered(pods[0], pods[1], 1, 6, 8);

        MemorySegment buffer = bed.zeros(bytes + 100L);
        Outcome received = pods[1].receive(5, buffer);
        assertThat(received.ended()).as("called back outside progress").isFalse();
        bed.await(sent, received);
        assertThat(received.bytes()).isEqualTo(bytes);
        assertThat(buffer.mismatch(data)).as("the first byte that differs").isEqualTo(bytes);
    }

    @Test
    void matchesOnEveryBitOfTheTag() {
        Pod[] pods = bed.attempt(2);
        MemorySegment tags = bed.zeros(63L * Long.BYTES);
        MemorySegment arrived = bed.zeros(tags.byteSize());
        Outcome[] receives = new Outcome[63];
        for (int bit = 0; bit < 63; bit++) {
            receives[bit] = pods[1].receive(1L << bit, word(arrived, bit));
        }
        for (int bit = 62; bit >= 0; bit--) {
            tags.setAtIndex(JAVA_LONG, bit, 1L << bit);
            pods[0].send(1, 1L << bit, word(tags, bit));
        }
        bed.await(receives);
        assertThat(arrived.mismatch(tags)).isEqualTo(-1);
    }

    @Test
    void servesManyPeersThatAllConnectAtOnceFromReceivesRepostedInTheirCallbacks() {
        int size = 4;
        int each = 300;
        Pod[] pods = bed.attempt(size);
        MemorySegment numbers = bed.zeros((long) size * each * Long.BYTES);
        List<List<Long>> heard = new ArrayList<>();
        for (Pod pod : pods) {
            heard.add(new ArrayList<>());
            for (int i = 0; i < 8; i++) {
                new Reposter(pod.transport, bed.zeros(FRAME), heard.getLast()).post();
            }
        }
        List<Outcome> sends = new ArrayList<>();
        for (int number = 0; number < size * each; number++) {
            numbers.setAtIndex(JAVA_LONG, number, number);
            for (int to = 0; to < size; to++) {
                if (to != number % size) {
                    sends.add(pods[number % size].send(to, 0, word(numbers, number)));
                }
            }
        }
        bed.await(() -> heard.stream().allMatch(list -> list.size() >= (size - 1) * each));
        bed.await(sends.toArray(Outcome[]::new));
        for (int i = 0; i < size; i++) {
            int self = i;
            assertThat(heard.get(i).stream().sorted().toList())
                    .isEqualTo(LongStream.range(0, (long) size * each)
                            .filter(number -> number % size != self)
                            .boxed()
                            .toList());
            assertThat(pods[i].failures).isEmpty();
        }
        assertThat(sends).allMatch(send -> send.calls() == 1 && send.failure() == null);
    }

    @Test
    void streamsLargeMessagesBothWaysFromRegisteredMemory() {
        int count = 12;
        Pod[] pods = bed.attempt(2);
        MemorySegment[] data = {bed.randomBytes(count * LARGE), bed.randomBytes(count * LARGE)};
        MemorySegment[] buffers = {bed.zeros((long) count * LARGE), bed.zeros((long) count * LARGE)};
        List<Outcome> outcomes = new ArrayList<>();
        for (int side = 0; side < 2; side++) {
            pods[side].transport.register(data[side].address(), data[side].byteSize());
            pods[side].transport.register(buffers[side].address(), buffers[side].byteSize());
            for (long i = 0; i < count; i++) {
                outcomes.add(pods[side].receive(i + 1, buffers[side].asSlice(i * LARGE, LARGE)));
            }
        }
        for (long i = 0; i < count; i++) {
            outcomes.add(pods[0].send(1, i + 1, data[0].asSlice(i * LARGE, LARGE)));
            outcomes.add(pods[1].send(0, i + 1, data[1].asSlice(i * LARGE, LARGE)));
        }
        bed.await(outcomes.toArray(Outcome[]::new));
        assertThat(outcomes).allMatch(outcome -> outcome.bytes() == LARGE);
        assertThat(buffers[0].mismatch(data[1])).isEqualTo(-1);
        assertThat(buffers[1].mismatch(data[0])).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(ints = {64, LARGE})
    void failsAReceiveThatIsTooShortWithoutOverrunningIt(int bytes) {
        Pod[] pods = bed.attempt(2);
        MemorySegment memory = bed.zeros(bytes);
        Outcome received = pods[1].receive(1, memory.asSlice(0, bytes / 2));
        pods[0].send(1, 1, bed.randomBytes(bytes));
        bed.await(received);
        assertThat(received.failure()).contains("longer than its buffer");
        assertThat(memory.asSlice(bytes / 2).mismatch(bed.zeros(bytes / 2))).isEqualTo(-1);
    }

    @Test
    void refusesANegativeTagAndAMalformedRoster() {
        Pod[] pods = bed.attempt(2);
        assertThatIllegalArgumentException().isThrownBy(() -> pods[0].send(1, -1, bed.zeros(1)));
        assertThatIllegalArgumentException().isThrownBy(() -> pods[0].receive(-1, bed.zeros(1)));
        Pod pod = bed.open();
        assertThatThrownBy(() -> pod.start(0, List.of(pod.transport.address(), new byte[3]), token()))
                .isInstanceOf(TransportException.class)
                .hasMessageContaining("pod 1");
    }

    @Test
    void connectsOnlyOnFirstUseAndReportsTheLanes() {
        Pod[] pods = bed.attempt(3);
        assertThat(pods[0].transport.lanes()).isEmpty();
        bed.assertDelivered(pods[0], pods[2], 2, 0, 8);
        assertThat(pods[0].transport.lanes()).isNotEmpty().allMatch(lane -> lane.peer() == 2);
        assertThat(pods[0].transport.lanes().stream().anyMatch(Lane::rdma))
                .isEqualTo(bed.options().rdma());
        assertThat(pods[1].transport.lanes()).isEmpty();
    }

    @Test
    void servesAPeerThatConnectedBeforeTheStart() {
        Pod early = bed.open();
        Pod late = bed.open();
        early.start(0, roster(early, late), token());
        MemorySegment data = bed.randomBytes(100);
        Outcome sent = early.send(1, 0, data);
        letPendingMessagesArrive();

        late.start(1, roster(early, late), token());
        MemorySegment buffer = bed.zeros(100);
        bed.await(sent, late.receive(0, buffer));
        assertThat(buffer.mismatch(data)).isEqualTo(-1);
    }

    @Test
    void neverMatchesAMessageFromAnotherAttempt() {
        Pod[] pods = bed.attempt(2);
        Pod stranger = bed.open();
        stranger.start(0, roster(stranger, pods[1]), "the token of an old attempt".getBytes(UTF_8));
        MemorySegment buffer = bed.zeros(64);
        Outcome received = pods[1].receive(0, buffer);
        bed.await(stranger.send(1, 0, bed.randomBytes(64)));
        letPendingMessagesArrive();

        assertThat(received.ended()).isFalse();
        bed.assertArrives(received, buffer, pods[0], 1, 0);
        assertThat(pods[1].failures).isEmpty();
    }

    @Test
    void neverMatchesAMessageFromAMemberWithoutTheToken() {
        Pod impostor = bed.open();
        Pod member = bed.open();
        impostor.start(0, roster(impostor, member), "a guess".getBytes(UTF_8));
        member.start(1, roster(impostor, member), token());
        Outcome received = member.receive(0, bed.zeros(64));
        bed.await(impostor.send(1, 0, bed.randomBytes(64)));
        letPendingMessagesArrive();
        assertThat(received.ended()).isFalse();
    }

    @Test
    void keepsServingAfterAStrayHttpRequest() throws IOException {
        int port = freePort();
        Pod[] pods = {bed.open(), bed.open(port)};
        try (Socket socket = new Socket(bed.options().listenAt().getAddress(), port)) {
            socket.getOutputStream().write(("GET / HTTP/1.1\r\nX: " + "x".repeat(3000) + "\r\n\r\n").getBytes(UTF_8));
            // Only now, since a transport that settles on RDMA may stop listening.
            bed.start(pods);
            letPendingMessagesArrive();
        }
        bed.assertDelivered(pods[0], pods[1], 1, 0, 64);
        assertThat(pods[1].failures).isEmpty();
    }

    @Test
    void failsSendsToAPeerThatIsNotThereAndSaysSoOnce() {
        Pod[] pods = bed.attempt(3);
        pods[1].transport.close();
        Outcome first = pods[0].send(1, 0, bed.randomBytes(LARGE));
        bed.await(() -> first.ended() && !pods[0].failures.isEmpty());
        Outcome later = pods[0].send(1, 0, bed.randomBytes(8));
        assertThat(later.ended()).as("called back outside progress").isFalse();
        bed.await(later);

        assertThat(first.failure()).isNotBlank();
        assertThat(later.failure()).isNotBlank();
        bed.assertDelivered(pods[0], pods[2], 2, 0, LARGE);
        assertThat(pods[0].failures).extracting(Pod.Failure::peer).containsExactly(1);
    }

    @Test
    void reportsAPeerKilledInTheMiddleOfTransfersAndEndsEverySend() throws Exception {
        Pod pod = bed.open();
        EchoProcess peer = bed.connectToProcess(pod, Map.of());
        peer.signal("STOP");
        MemorySegment data = bed.zeros(hugeBytes);
        List<Outcome> sends = new ArrayList<>(List.of(pod.send(1, 1, data), pod.send(1, 2, data)));
        bed.progress();
        peer.close();
        // These find the connection dead inside a send, and not inside progress.
        for (int i = 0; i < 50; i++) {
            sends.add(pod.send(1, 0, data.asSlice(0, i % 2 == 0 ? 8 : FRAME)));
        }
        bed.await(() -> !pod.failures.isEmpty());
        bed.await(sends.toArray(Outcome[]::new));

        assertThat(sends.get(1).failure()).isNotBlank();
        assertThat(sends).allMatch(send -> send.calls() == 1);
        assertThat(pod.failures).extracting(Pod.Failure::peer).containsExactly(1);
    }

    @Test
    void wakesForMessagesAndForRoomToSendWhileBothEndsSleep() {
        Pod pod = bed.open();
        EchoProcess peer = bed.spawn(pod, Map.of());
        pod.start(0, List.of(pod.transport.address(), peer.address()), token());
        MemorySegment data = bed.randomBytes(EchoProcess.CAPACITY);
        MemorySegment buffer = bed.zeros(EchoProcess.CAPACITY);
        for (int round = 0; round < 200; round++) {
            int bytes = round % 40 == 0 ? EchoProcess.CAPACITY : 8 + round;
            Outcome received = pod.receive(EchoProcess.TAG, buffer);
            Outcome sent = pod.send(1, EchoProcess.TAG, data.asSlice(0, bytes));
            while (!sent.ended() || !received.ended()) {
                long beforeNs = System.nanoTime();
                if (pod.transport.progress() == 0) {
                    pod.transport.sleep((int) TIMEOUT.toMillis());
                }
                assertThat(System.nanoTime() - beforeNs).as("a lost wake-up").isLessThan(MAX_SLEEP.toNanos());
            }
            assertThat(received.bytes()).isEqualTo(bytes);
        }
        assertThat(buffer.mismatch(data)).isEqualTo(-1);
    }

    @Test
    void reallySleepsWhenIdle() {
        Pod[] pods = bed.attempt(2);
        bed.assertDelivered(pods[0], pods[1], 1, 0, LARGE);
        pods[0].receive(0, bed.zeros(8));
        pods[0].transport.wakeUp();
        letPendingMessagesArrive();
        int rounds = 0;
        for (long endNs = System.nanoTime() + 300_000_000; System.nanoTime() - endNs < 0; rounds++) {
            pods[0].transport.progress();
            pods[0].transport.sleep(100);
        }
        assertThat(rounds).isLessThan(20);
    }

    @Test
    void aWakeUpEndsTheCurrentSleepOrTheNextAndIsHarmlessAfterClose() {
        Transport transport = bed.attempt(2)[0].transport;
        assertTimeoutPreemptively(TIMEOUT, () -> {
            for (int round = 0; round < 100; round++) {
                transport.progress();
                transport.wakeUp();
                transport.sleep(FOREVER_MS);
                CompletableFuture<Void> waker = CompletableFuture.runAsync(transport::wakeUp);
                transport.sleep(FOREVER_MS);
                waker.join();
            }
        });
        transport.close();
        transport.wakeUp();
    }

    @Test
    void aReadableDescriptorEndsASleep(@TempDir Path folder) throws IOException {
        Transport transport = bed.attempt(2)[0].transport;
        int pipe = Libc.openNewFifo(folder.resolve("pipe"));
        transport.wakeOn(pipe);
        Libc.write(pipe, bed.zeros(1).address(), 1);
        // A sleep may also end for the transport's own events, but not this often.
        assertTimeoutPreemptively(TIMEOUT, () -> {
            for (int round = 0; round < 100; round++) {
                transport.progress();
                transport.sleep(FOREVER_MS);
            }
        });
        Libc.close(pipe);
    }

    @Test
    void allocatesNothingOnceWarm() {
        Pod[] pods = bed.attempt(2);
        long data = bed.zeros(2L * LARGE).address();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Outcome outcome = new Outcome();
        // The JVM itself allocates on this thread now and then while it links and compiles.
        bed.await(() -> {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int round = 0; round < 500; round++) {
                exchange(pods[0].transport, pods[1].transport, data, round % 100 == 0 ? LARGE : 64, outcome);
            }
            return threads.getCurrentThreadAllocatedBytes() == before;
        });
        assertThat(outcome.failure()).isNull();
    }

    @Test
    void closesInBoundedTimeWithAFrozenPeerAndCallsNoCompletion() throws Exception {
        Pod pod = bed.open();
        bed.connectToProcess(pod, Map.of()).signal("STOP");
        Outcome send = pod.send(1, 1, bed.zeros(hugeBytes));
        Outcome receive = pod.receive(2, bed.zeros(LARGE));
        bed.progress();
        assertTimeoutPreemptively(TIMEOUT, pod.transport::close);
        bed.progress();
        assertThat(send.ended()).isFalse();
        assertThat(receive.ended()).isFalse();
        assertThat(pod.failures).isEmpty();
    }

    @Test
    void leavesItsBuffersAloneAfterClosingInTheMiddleOfAReceive() {
        Pod[] pods = bed.attempt(2);
        MemorySegment buffer = bed.zeros(hugeBytes);
        Outcome received = pods[1].receive(1, buffer);
        pods[0].send(1, 1, bed.zeros(hugeBytes).fill((byte) 1));
        bed.await(() -> buffer.get(JAVA_LONG, 0) != 0);
        int calls = received.calls();
        pods[1].transport.close();
        buffer.fill((byte) 0);
        letPendingMessagesArrive();
        assertThat(buffer.mismatch(bed.zeros(hugeBytes))).isEqualTo(-1);
        assertThat(received.calls()).isEqualTo(calls);
    }

    @Test
    void listensOnTheSamePortAttemptAfterAttemptAndLeaksNoDescriptor() throws IOException {
        int port = freePort();
        long afterFirst = 0;
        for (int attempt = 0; attempt < 6; attempt++) {
            Pod[] pods = {bed.open(), bed.open(port)};
            bed.start(pods);
            pods[0].send(1, 99, bed.randomBytes(8));
            pods[1].receive(98, bed.zeros(8));
            bed.assertDelivered(pods[0], pods[1], 1, 0, LARGE);
            pods[1].transport.close();
            pods[0].transport.close();
            afterFirst = attempt == 0 ? openDescriptors() : afterFirst;
        }
        assertThat(openDescriptors()).isLessThanOrEqualTo(afterFirst);
    }

    @Test
    void namesAPortThatIsTaken() throws IOException {
        try (ServerSocket taken =
                new ServerSocket(0, 1, bed.options().listenAt().getAddress())) {
            assertThatThrownBy(() -> bed.open(taken.getLocalPort()))
                    .isInstanceOf(TransportException.class)
                    .hasMessageContainingAll("port " + taken.getLocalPort(), "in use");
        }
    }

    @Test
    void saysInOneSentenceThatItsLibraryIsMissing() {
        EchoProcess process = bed.spawn(bed.open(), Map.of("COMMJOB_HOME", "/no/such/home"));
        assertThat(process.firstLine()).matches("\\w+ cannot be loaded: /no/such/home/\\S+ does not exist\\.");
    }

    /** Gives messages in flight time to arrive, by letting a new pair of pods connect and exchange messages. */
    protected final void letPendingMessagesArrive() {
        Pod[] others = bed.attempt(2);
        for (int round = 0; round < 10; round++) {
            bed.assertDelivered(others[0], others[1], 1, 0, 8);
            bed.assertDelivered(others[1], others[0], 0, 0, 8);
        }
    }

    /** A port below the range from which the kernel hands out ports, so that no other socket takes it meanwhile. */
    private int freePort() throws IOException {
        int first = 20_000 + (int) (ProcessHandle.current().pid() % 10_000);
        for (int port = first; port < first + 100; port++) {
            try (ServerSocket socket =
                    new ServerSocket(port, 1, bed.options().listenAt().getAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                // Try the next.
            }
        }
        throw new IOException("No port from " + first + " on is free.");
    }

    private static void exchange(Transport from, Transport to, long memory, int bytes, Outcome outcome) {
        int target = outcome.calls() + 1;
        to.receive(1, memory + LARGE, bytes, outcome);
        target += from.send(1, 1, memory, bytes, outcome) ? 0 : 1;
        while (outcome.calls() < target && outcome.failure() == null) {
            from.progress();
            to.sleep(0);
            to.progress();
        }
    }

    private static MemorySegment word(MemorySegment words, long index) {
        return words.asSlice(index * Long.BYTES, Long.BYTES);
    }

    private static long openDescriptors() throws IOException {
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return descriptors.count();
        }
    }

    /** Receives as the engine does: on tag 0, posting its buffer again from the callback. */
    private record Reposter(Transport transport, MemorySegment buffer, List<Long> heard)
            implements Transport.Completion {
        void post() {
            transport.receive(0, buffer.address(), buffer.byteSize(), this);
        }

        @Override
        public void done(long bytes) {
            heard.add(buffer.get(JAVA_LONG, 0));
            post();
        }

        @Override
        public void failed(String reason) {
            throw new AssertionError(reason);
        }
    }
}
