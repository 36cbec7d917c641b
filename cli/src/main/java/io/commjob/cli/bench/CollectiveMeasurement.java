package io.commjob.cli.bench;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Session;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/**
 * Times one collective at one size. A round fills the inputs, makes a batch of calls back to back between two barriers,
 * each on buffers of its own, and then checks every output. Its sample is the slowest rank's mean time per call.
 * docs/performance.md gives the method; the programs that measure other libraries follow it too.
 */
final class CollectiveMeasurement {
    private static final long BATCH_BYTES = 256 << 10;
    private static final int MAX_BATCH = 50;
    private static final int MAX_BATCH_WITH_GAP = 10;
    private static final int MIN_ROUNDS = 10;
    private static final long DEFAULT_TRAFFIC_BYTES = 256 << 20;
    private static final int MIN_DEFAULT_ITERATIONS = 7;
    private static final int MAX_DEFAULT_ITERATIONS = 2000;
    private static final Duration DEFAULT_TIME_LIMIT = Duration.ofMillis(500);
    private static final int MAX_SAMPLES = 100_000;

    private final Communicator world;
    private final CollectiveSettings settings;
    private final CollectiveLayout layout;
    private final List<CollectiveLayout.Piece> pieces;
    private final DataPattern input;
    private final DataPattern expected;
    private final int elementBytes;
    private final long iterations;
    private final Buffer memory;
    private final Buffer[] inputs;
    private final Buffer[] outputs;
    private long callsMade;
    private long wrong;

    /** The arena supplies ordinary memory, if the settings ask for that. */
    CollectiveMeasurement(Session session, CollectiveSettings settings, long bytes, Arena ordinaryMemory) {
        world = session.world();
        this.settings = settings;
        elementBytes = settings.type().bytes();
        layout = new CollectiveLayout(settings.collective(), world.rank(), world.size(), bytes / elementBytes);
        pieces = layout.expected();
        ReferenceData values = new ReferenceData(settings.type(), settings.op(), world.size());
        input = values.input();
        expected = settings.collective().reduces() ? values.reduced(Math.max(1, layout.ranksReduced())) : input;

        long callBytes = Math.max(1, layout.total() * elementBytes);
        iterations = settings.iterations()
                .orElse(Math.clamp(DEFAULT_TRAFFIC_BYTES / callBytes, MIN_DEFAULT_ITERATIONS, MAX_DEFAULT_ITERATIONS));
        int batch = Math.clamp(
                Math.min(BATCH_BYTES / callBytes, iterations / MIN_ROUNDS),
                1,
                settings.gap().isZero() ? MAX_BATCH : MAX_BATCH_WITH_GAP);

        long inputSpace = wholeCacheLines(layout.inputCount());
        long outputSpace = wholeCacheLines(layout.outputCount());
        long slot = settings.inPlace() ? Math.max(inputSpace, outputSpace) : inputSpace + outputSpace;
        long inputAt = settings.inPlace() ? layout.offsetInPlace(layout.inputCount()) : 0;
        long outputAt = settings.inPlace() ? layout.offsetInPlace(layout.outputCount()) : inputSpace;
        memory = settings.memory().allocate(session, ordinaryMemory, settings.type(), batch * slot);
        inputs = new Buffer[batch];
        outputs = new Buffer[batch];
        Arrays.setAll(inputs, i -> memory.slice(i * slot + inputAt, layout.inputCount()));
        Arrays.setAll(outputs, i -> memory.slice(i * slot + outputAt, layout.outputCount()));
    }

    /** Runs once. If it fails, the buffers are freed with the session, which waits for no other rank. */
    CollectiveResult run(WarmUp warmUp) {
        warmUp.run(world, () -> round(inputs.length));

        // A very long run keeps its latest rounds.
        long rounds = Math.ceilDiv(iterations, inputs.length);
        double[] micros = new double[(int) Math.min(rounds, MAX_SAMPLES)];
        long endNs = System.nanoTime() + DEFAULT_TIME_LIMIT.toNanos();
        boolean timeLimited = settings.iterations().isEmpty();
        long done = 0;
        while (done < rounds && (!timeLimited || done < MIN_DEFAULT_ITERATIONS || Rounds.isBefore(world, endNs))) {
            micros[(int) (done % micros.length)] =
                    round((int) Math.min(inputs.length, iterations - done * inputs.length));
            done++;
        }
        Samples times = Rounds.slowest(world, Arrays.copyOf(micros, (int) Math.min(done, micros.length)));
        long calls = Math.min(iterations, done * inputs.length);
        long allWrong = Rounds.totalWrong(world, wrong);
        memory.close();
        return new CollectiveResult(settings, world.size(), layout.total() * elementBytes, calls, times, allWrong);
    }

    private double round(int calls) {
        for (int i = 0; i < calls; i++) {
            input.fill(inputs[i].segment(), ReferenceData.startOf(world.rank()) + callsMade + i);
        }
        world.barrier();
        long elapsedNs = timeCalls(calls);
        // Without this barrier, a rank that checks its result could take a core from one that is still being timed.
        world.barrier();
        for (int i = 0; i < calls; i++) {
            check(outputs[i].segment(), callsMade + i);
        }
        callsMade += calls;
        return elapsedNs / 1e3 / calls;
    }

    private long timeCalls(int calls) {
        long gapNs = settings.gap().toNanos();
        long startNs = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            startNs += gapNs > 0 ? compute(gapNs) : 0;
            layout.call(world, inputs[i], outputs[i], settings.op());
        }
        return System.nanoTime() - startNs;
    }

    /** Keeps the core busy, and returns how long that took. */
    private static long compute(long wantedNs) {
        long startNs = System.nanoTime();
        long spentNs = 0;
        while (spentNs < wantedNs) {
            spentNs = System.nanoTime() - startNs;
        }
        return spentNs;
    }

    private void check(MemorySegment output, long call) {
        for (CollectiveLayout.Piece piece : pieces) {
            MemorySegment actual = output.asSlice(piece.offset() * elementBytes, piece.count() * elementBytes);
            wrong += expected.countWrong(actual, piece.start() + call);
        }
    }

    private long wholeCacheLines(long elements) {
        long perLine = BufferKind.CACHE_LINE_BYTES / elementBytes;
        return Math.ceilDiv(elements, perLine) * perLine;
    }
}
