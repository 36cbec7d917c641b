package io.commjob.engine.link;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.commjob.client.Buffer;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.TestSessions;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.Transport;
import io.commjob.engine.harness.MemoryNetwork;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * {@code make bench-engine}: the CPU time of the engine's thread for each MiB of a large allreduce, with a transport that
 * moves no bytes. One real engine serves 8 ranks, and a mirror plays the other pods.
 */
class EngineLoadBenchmark {
    private static final int RANKS = 8;
    private static final int MIB = 64;
    private static final int WARM_UP_CALLS = 40;
    private static final int TIMED_CALLS = 40;
    private static final double MAX_MICROS_PER_MIB = 20;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** CPU time also counts polling, and going to sleep and waking up. */
    private record Micros(double cpu, double working, double reducer) {}

    @Test
    void measure() throws IOException {
        System.out.println(
                "Microseconds for each MiB: the engine thread's CPU time, its time at work, and the reducer's");
        List<Micros> all = new ArrayList<>();
        for (int pods = 2; pods <= 64; pods *= 2) {
            Micros micros = microsPerMib(pods);
            all.add(micros);
            System.out.printf(
                    Locale.ROOT, "%2d pods: %6.1f %6.1f %6.0f%n", pods, micros.cpu, micros.working, micros.reducer);
        }
        assertThat(all).allSatisfy(micros -> assertThat(micros.cpu).isLessThanOrEqualTo(MAX_MICROS_PER_MIB));
    }

    private static Micros microsPerMib(int pods) throws IOException {
        Path directory = Files.createTempDirectory(Path.of("/dev/shm"), "commjob-test-");
        Duration minute = Duration.ofMinutes(1);
        EngineConfig config = new EngineConfig(directory, 0, 0, RANKS, MIB << 20, minute, minute, "", 2);
        List<Membership.Pod> members = IntStream.range(0, pods)
                .mapToObj(pod -> new Membership.Pod("p" + pod, "worker", "n" + pod, "127.0.0.1", pod * RANKS, RANKS))
                .toList();
        List<Session> sessions = new ArrayList<>();
        try (Engine engine = Engine.prepare(config, new Mirror(pods))) {
            engine.start(new Membership(members, 0), List.of(), new byte[32], new Unheard());
            IntStream.range(0, RANKS).forEach(rank -> sessions.add(TestSessions.open(directory, 0, rank)));
            List<Buffer> buffers = sessions.stream()
                    .map(session -> session.allocate(DataType.FLOAT32, (MIB << 20) / Float.BYTES))
                    .toList();
            long thread = Thread.getAllStackTraces().keySet().stream()
                    .filter(it -> it.getName().equals("commjob-engine"))
                    .findFirst()
                    .orElseThrow()
                    .threadId();
            allReduce(sessions, buffers, WARM_UP_CALLS);
            EngineSnapshot.Load before = engine.snapshot().load();
            long startNs = THREADS.getThreadCpuTime(thread);
            allReduce(sessions, buffers, TIMED_CALLS);
            long cpuNs = THREADS.getThreadCpuTime(thread) - startNs;
            EngineSnapshot.Load after = engine.snapshot().load();
            return new Micros(
                    perMib(cpuNs),
                    perMib(after.engineBusyNs() - before.engineBusyNs()),
                    perMib(after.reducerBusyNs() - before.reducerBusyNs()));

        } finally {
            sessions.forEach(Session::close);
            Files.delete(directory);
        }
    }

    private static double perMib(long nanos) {
        return nanos / 1e3 / TIMED_CALLS / MIB;
    }

    private static void allReduce(List<Session> sessions, List<Buffer> buffers, int calls) {
        for (int call = 0; call < calls; call++) {
            Request.awaitAll(IntStream.range(0, RANKS)
                    .mapToObj(rank -> sessions.get(rank).world().allReduceAsync(buffers.get(rank), Op.SUM))
                    .toList());
        }
    }

    /**
     * The algorithm looks the same from every pod. So whatever pod 0 sends to the pod some way ahead, the pod as far
     * behind sends to pod 0, with the chunk's number turned by that distance. Only the headers of frames are touched.
     */
    private static final class Mirror implements Transport {
        private record Posted(long address, Completion completion) {}

        private final int pods;
        private final ArrayDeque<Posted> frameBuffers = new ArrayDeque<>();
        private final ArrayDeque<Frame> frames = new ArrayDeque<>();
        private final ArrayDeque<Frame> spareFrames = new ArrayDeque<>();
        private final ArrayDeque<Runnable> arrivals = new ArrayDeque<>();
        private final Transport sleeper = new MemoryNetwork(1, 0).endpoint(0);

        Mirror(int pods) {
            this.pods = pods;
        }

        @Override
        public boolean send(int peer, long tag, long address, long bytes, Completion completion) {
            if (tag == 0) {
                Frame frame = spareFrames.isEmpty() ? new Frame() : spareFrames.removeLast();
                frame.read(address, (int) bytes);
                frame.pod = pods - peer;
                long chunk = frame.key % pods;
                frame.key += Math.floorMod(chunk - peer, pods) - chunk;
                frames.add(frame);
            }
            return true;
        }

        @Override
        public void receive(long tag, long address, long capacity, Completion completion) {
            if (tag == 0) {
                frameBuffers.add(new Posted(address, completion));
            } else {
                arrivals.add(() -> completion.done(capacity));
            }
        }

        @Override
        public int progress() {
            int events = arrivals.size() + frames.size();
            for (int left = arrivals.size(); left > 0; left--) {
                arrivals.remove().run();
            }
            for (int left = frames.size(); left > 0; left--) {
                Frame frame = frames.remove();
                Posted buffer = frameBuffers.remove();
                frame.write(buffer.address);
                buffer.completion.done(Frame.HEADER_BYTES + frame.payloadBytes);
                spareFrames.add(frame);
            }
            return events;
        }

        @Override
        public void sleep(int timeoutMs) {
            if (arrivals.isEmpty() && frames.isEmpty()) {
                sleeper.sleep(timeoutMs);
            }
        }

        @Override
        public void wakeOn(int descriptor) {
            sleeper.wakeOn(descriptor);
        }

        @Override
        public void wakeUp() {
            sleeper.wakeUp();
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public void start(int self, List<byte[]> addresses, byte[] token, PeerListener listener) {}

        @Override
        public void register(long address, long bytes) {}

        @Override
        public List<Lane> lanes() {
            return List.of();
        }

        @Override
        public void close() {
            sleeper.close();
        }
    }

    /** A failure reaches the benchmark as the error of a call. */
    private static final class Unheard implements EngineListener {
        @Override
        public void sessionLost(int rank) {}

        @Override
        public void linkFailed(int pod, String reason) {}

        @Override
        public void callFailed(int rank, int culprit, boolean timedOut, String reason) {}

        @Override
        public void crashed(Throwable cause) {}
    }
}
