package io.commjob.collectives.algorithm;

import static io.commjob.collectives.algorithm.ScheduleRules.require;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.collectives.reference.Reference;
import io.commjob.collectives.reference.Scenario;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Runs every pod's schedules for one call, with every variation that the engine is allowed: pods start and messages arrive in any
 * order, sends may wait for their receives, pods may run one slice at a time, and any rank's buffers may be staged.
 */
final class Simulation implements AutoCloseable {
    record Route(int from, int to, long slice, int tag) {}

    static final class Message {
        byte[] data;
        BitSet heard;
        boolean eager;
        boolean delivered;
    }

    /** One pod's progress and its traffic. */
    final class Pod {
        final Set<Integer> peers = new HashSet<>();
        long messagesSent;
        long bytesSent;

        private final PodCall call;
        private final Algorithm algorithm;
        private final long slices;
        private final int window = strict ? 1 : random.nextInt(1, 5);
        private final List<SimulatedSlice> running = new ArrayList<>();
        private final BitSet heard = new BitSet();
        private long started;

        private Pod(PodCall call, Algorithm algorithm) {
            this.call = call;
            this.algorithm = algorithm;
            slices = algorithm.slices(call);
            require(slices >= 1, "a call has no slice");
        }

        boolean hasFinished() {
            return started == slices && running.isEmpty();
        }

        private void advance() {
            do {
                while (mayStartSlice()) {
                    running.add(new SimulatedSlice(Simulation.this, algorithm, call, started++));
                }
                for (SimulatedSlice slice : List.copyOf(running)) {
                    if (slice.advance()) {
                        running.remove(slice);
                        // A message in a fence slice does not show that its sender passed its own size check.
                        if (!slice.schedule.isFence()) {
                            heard.or(slice.heard);
                        }
                    }
                }
            } while (mayStartSlice());
        }

        private boolean mayStartSlice() {
            return started < slices
                    && running.size() < window
                    && running.stream().noneMatch(slice -> slice.schedule.isFence());
        }
    }

    final List<Pod> pods = new ArrayList<>();
    /** The senders and receivers of blocks whose sizes were found to differ. */
    final Set<List<Integer>> mismatches = new HashSet<>();

    private final Scenario scenario;
    private final Reference reference;
    private final SplittableRandom random;
    /** Whether no send is eager and every pod runs one slice at a time. */
    private final boolean strict;

    private final Arena arena = Arena.ofConfined();
    private final List<RankMemory> memories;
    private final BitSet staged = new BitSet();
    private final Map<Route, Message> halfMatched = new HashMap<>();
    private final List<Runnable> events = new ArrayList<>();

    Simulation(Scenario scenario, long seed) {
        this.scenario = scenario;
        reference = new Reference(scenario);
        random = new SplittableRandom(seed);
        strict = random.nextBoolean();
        memories = IntStream.range(0, scenario.ranks())
                .mapToObj(rank -> new RankMemory(scenario, reference, rank, arena))
                .toList();
        IntStream.range(0, scenario.ranks()).forEach(rank -> staged.set(rank, random.nextBoolean()));
    }

    /** Runs a call to its end, checks every rule and result, and returns the pods. */
    static List<Pod> verify(Scenario scenario, Placement placement, Function<Collective, Algorithm> choice) {
        try (Simulation simulation = new Simulation(scenario, scenario.seed())) {
            simulation.run(placement.pods(), pod -> new PodCall(scenario, placement, pod), choice);
            simulation.checkProgress();
            simulation.checkResults();
            return simulation.pods;
        }
    }

    /** Runs until nothing more can happen. */
    void run(int podCount, IntFunction<PodCall> calls, Function<Collective, Algorithm> choice) {
        for (int pod = 0; pod < podCount; pod++) {
            PodCall call = calls.apply(pod);
            pods.add(new Pod(call, choice.apply(call)));
            events.add(pods.getLast()::advance);
        }
        while (!events.isEmpty()) {
            Collections.swap(events, random.nextInt(events.size()), events.size() - 1);
            events.removeLast().run();
        }
    }

    void checkProgress() {
        require(pods.stream().allMatch(Pod::hasFinished), "the pods are deadlocked");
        require(halfMatched.isEmpty(), "a message is never received");
        require(
                pods.stream().allMatch(pod -> pod.heard.cardinality() == pods.size()),
                "a pod ends without hearing from all");
    }

    private void checkResults() {
        for (int rank = 0; rank < scenario.ranks(); rank++) {
            int at = Arrays.mismatch(output(rank), reference.after(rank));
            require(at < 0, "rank " + rank + "'s output is wrong at byte " + at);
        }
    }

    byte[] output(int rank) {
        return memory(rank).buffer.toArray(JAVA_BYTE);
    }

    RankMemory memory(int rank) {
        return memories.get(rank);
    }

    boolean isStaged(int rank) {
        return staged.get(rank);
    }

    void noteMismatch(int fromRank, int toRank) {
        mismatches.add(List.of(fromRank, toRank));
    }

    Message send(Route route, byte[] data, BitSet heard) {
        Message message = match(route);
        message.data = data;
        message.heard = (BitSet) heard.clone();
        message.eager = !strict && random.nextBoolean();
        Pod from = pods.get(route.from());
        Pod to = pods.get(route.to());
        from.messagesSent++;
        from.bytesSent += data.length;
        from.peers.add(route.to());

        to.peers.add(route.from());
        return message;
    }

    Message receive(Route route) {
        return match(route);
    }

    /** Schedules the delivery once both the send and the receive have started. */
    private Message match(Route route) {
        Message message = halfMatched.remove(route);
        if (message == null) {
            return halfMatched.computeIfAbsent(route, _ -> new Message());
        }
        events.add(() -> {
            message.delivered = true;
            pods.get(route.to()).advance();
            pods.get(route.from()).advance();
        });
        return message;
    }

    @Override
    public void close() {
        arena.close();
    }
}
