package io.commjob.engine.harness;

import io.commjob.client.Session;
import io.commjob.client.TestSessions;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job in this JVM: real engines, channels and clients, with threads for ranks and a {@link MemoryNetwork}. */
public final class TestJob implements AutoCloseable {
    private static final Duration RUN_TIMEOUT = Duration.ofMinutes(4);

    /** What one rank does. */
    public interface Program {
        void run(Session session) throws Exception;
    }

    /** A job's shape and settings. */
    public static final class Builder {
        private final int[] ranksPerPod;
        private long arenaBytes = 8 << 20;
        private Duration timeout = Duration.ofMinutes(2);
        private String algorithms = "";
        private Duration frozenAfter = RUN_TIMEOUT;
        private long seed = 1;
        private int cores = 4;
        private Supplier<Transport> transports;

        private Builder(int[] ranksPerPod) {
            this.ranksPerPod = ranksPerPod;
        }

        public Builder arenaBytes(long bytes) {
            arenaBytes = bytes;
            return this;
        }

        public Builder timeout(Duration limit) {
            timeout = limit;
            return this;
        }

        public Builder frozenAfter(Duration limit) {
            frozenAfter = limit;
            return this;
        }

        /** Connects the pods with real transports, in place of the {@link MemoryNetwork}. */
        public Builder transports(Supplier<Transport> factory) {
            transports = factory;
            return this;
        }

        public Builder algorithms(String rules) {
            algorithms = rules;
            return this;
        }

        /** Two pods share each node, so four cores give each engine one worker. */
        public Builder cores(int count) {
            cores = count;
            return this;
        }

        public Builder seed(long number) {
            seed = number;
            return this;
        }

        public TestJob start() {
            try {
                return new TestJob(this);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** Starts the job, runs the program at every rank, and ends the job. */
        public void run(Program program) {
            try (TestJob job = start()) {
                job.run(program);
            }
        }
    }

    public final MemoryNetwork network;
    /** What the engines have told their sidecars. */
    public final List<String> events = new CopyOnWriteArrayList<>();

    private final Path root;
    private final List<Membership.Pod> pods = new ArrayList<>();
    private final List<Engine> engines = new ArrayList<>();
    private final CompletableFuture<Void> crash = new CompletableFuture<>();

    private TestJob(Builder shape) throws IOException {
        root = Files.createTempDirectory(Path.of("/dev/shm"), "commjob-test-");
        network = new MemoryNetwork(shape.ranksPerPod.length, shape.seed);
        List<byte[]> addresses = new ArrayList<>();
        int first = 0;
        for (int ranks : shape.ranksPerPod) {
            int pod = pods.size();
            pods.add(new Membership.Pod(
                    "p" + pod, pod == 0 ? "chief" : "worker", "n" + pod / 2, "127.0.0.1", first, ranks));
            EngineConfig config = new EngineConfig(
                    Files.createDirectory(directory(pod)),
                    0,
                    first,
                    ranks,
                    shape.arenaBytes,
                    shape.timeout,
                    shape.frozenAfter,
                    shape.algorithms,
                    shape.cores);
            Transport transport = shape.transports == null ? network.endpoint(pod) : shape.transports.get();
            addresses.add(transport.address());
            engines.add(Engine.prepare(config, transport));
            first += ranks;
        }
        for (int pod = 0; pod < pods.size(); pod++) {
            engines.get(pod).start(new Membership(pods, pod), addresses, new byte[32], new Listener());
        }
    }

    /** Pods are called p0, p1 and so on, two on a node; the first has the role "chief" and the rest "worker". */
    public static Builder pods(int... ranksPerPod) {
        return new Builder(ranksPerPod.clone());
    }

    public int size() {
        return pods.getLast().firstRank() + pods.getLast().ranks();
    }

    public Engine engine(int pod) {
        return engines.get(pod);
    }

    public Path directory(int pod) {
        return root.resolve("p" + pod);
    }

    public Session open(int rank) {
        int pod = 0;
        while (rank >= pods.get(pod).firstRank() + pods.get(pod).ranks()) {
            pod++;
        }
        return TestSessions.open(directory(pod), 0, rank);
    }

    /** Runs the program at every rank, each in a new session, and throws the first failure. It may be called again. */
    public void run(Program program) {
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        CompletableFuture<?>[] ranks = IntStream.range(0, size())
                .mapToObj(rank -> CompletableFuture.runAsync(
                        () -> runRank(rank, program, outcome),
                        task -> Thread.ofPlatform()
                                .name("rank-" + rank)
                                .daemon()
                                .start(task)))
                .toArray(CompletableFuture[]::new);
        try {
            CompletableFuture.anyOf(crash, outcome, CompletableFuture.allOf(ranks))
                    .get(RUN_TIMEOUT.toSeconds(), TimeUnit.SECONDS);
            outcome.getNow(null);
        } catch (ExecutionException e) {
            throw new AssertionError(e.getCause().getMessage(), e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError(
                    "The ranks hang: "
                            + engines.stream()
                                    .map(engine -> engine.snapshot().ranks())
                                    .toList(),
                    e);
        }
    }

    @Override
    public void close() {
        engines.forEach(Engine::close);
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        crash.getNow(null);
    }

    private void runRank(int rank, Program program, CompletableFuture<Void> outcome) {
        try (Session session = open(rank)) {
            try {
                program.run(session);
            } catch (Exception | AssertionError e) {
                // Before the session closes, which makes the other ranks fail too.
                outcome.completeExceptionally(new AssertionError("At rank " + rank + ": " + e, e));
            }
        }
    }

    private final class Listener implements EngineListener {
        @Override
        public void sessionLost(int rank) {
            events.add("session lost: " + rank);
        }

        @Override
        public void linkFailed(int pod, String reason) {
            events.add("link failed: " + pod);
        }

        @Override
        public void callFailed(int rank, int culprit, boolean timedOut, String reason) {
            events.add("call failed: " + rank + " for " + culprit);
        }

        @Override
        public void crashed(Throwable cause) {
            crash.completeExceptionally(new AssertionError("An engine crashed: " + cause, cause));
        }
    }
}
