package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.CommJobException;
import io.commjob.client.Communicator;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.reference.MessageTrial;
import io.commjob.collectives.reference.RankCall;
import io.commjob.collectives.reference.Scenario;
import io.commjob.collectives.reference.Shapes;
import io.commjob.collectives.reference.Streaming;
import io.commjob.collectives.reference.Trial;
import io.commjob.collectives.selection.Choices;
import io.commjob.engine.harness.Failures;
import io.commjob.engine.harness.TestJob;
import io.commjob.engine.link.Frame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.GenerationMode;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/**
 * Every operation of the public API against the sequential reference, on real engines and a network that delays and
 * reorders. Each property takes every pair of its arguments, and draws the rest from a seed; {@code -Dseeds=20} takes
 * more seeds than one.
 */
@PropertyDefaults(generation = GenerationMode.EXHAUSTIVE, shrinking = ShrinkingMode.OFF)
class CollectivePropertiesTest {
    private static final List<Kind> KINDS = List.of(Kind.values());
    private static final List<ElementType> FLOATS =
            Stream.of(ElementType.values()).filter(ElementType::isFloat).toList();

    /** Above these, data no longer travels inside a frame, or in one slice of the default size. */
    private static final List<Integer> EDGE_BYTES = List.of(Frame.EAGER_BYTES, 256 << 10);

    @Property
    void collectivesMatchTheReference(
            @ForAll("worldSizes") int size, @ForAll("tables") String rules, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, size, rules);
        int slice = 8 * random.nextInt(2, 9);
        List<Trial> trials = KINDS.stream()
                .flatMap(kind -> IntStream.of(size, random.nextInt(1, size + 1))
                        .mapToObj(ranks -> Trial.draw(size, kind, ranks, slice, random.nextLong())))
                .toList();

        job(size, random)
                .algorithms(rules + "; slice=" + slice)
                .run(someStream(random, session -> trials.forEach(trial -> trial.run(session))));
    }

    @Property
    void largeCollectivesMatchTheReference(
            @ForAll("edges") int edgeBytes, @ForAll("tables") String rules, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, edgeBytes, rules);
        int size = random.nextInt(2, 6);
        List<Trial> trials = KINDS.stream()
                .map(kind -> Scenario.draw(kind, size, 0, random.nextLong()))
                .map(scenario -> scenario.withCount(
                        random.nextInt(1, 3) * edgeBytes / scenario.type().bytes() + random.nextInt(-1, 2)))
                .map(scenario -> Trial.among(size, scenario))
                .toList();

        job(size, random)
                .arenaBytes(8 << 20)
                .algorithms(rules)
                .run(someStream(random, session -> trials.forEach(trial -> trial.run(session))));
    }

    /** Each rank starts the calls of two communicators in an interleaving of its own, and only then waits. */
    @Property
    void outstandingCollectivesMatchTheReference(@ForAll("worldSizes") int size, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, size, "outstanding");
        List<Scenario> first = someScenarios(size, random);
        List<Scenario> second = someScenarios(size, random);

        job(size, random).algorithms(anyRules(random) + "; slice=32").run(someStream(random, session -> {
            SplittableRandom own = random(seed, session.rank(), "interleaving");
            List<Communicator> ranks = List.of(session.world(), session.world().duplicate());
            List<List<Scenario>> due = List.of(new ArrayList<>(first), new ArrayList<>(second));
            List<RankCall> parts = new ArrayList<>();
            List<Request> requests = new ArrayList<>();
            while (parts.size() < first.size() + second.size()) {
                int which = own.nextInt(2);
                if (!due.get(which).isEmpty()) {
                    parts.add(new RankCall(
                            session, ranks.get(which), due.get(which).removeFirst(), own));
                    requests.add(parts.getLast().start());
                }
            }
            Request.awaitAll(requests);
            parts.forEach(RankCall::check);
            parts.forEach(RankCall::close);
        }));
    }

    /** The two jobs differ in their timing, in each rank's kinds of memory, and in which ranks work in place. */
    @Property
    void reductionsThatRoundGiveTheSameBits(@ForAll("worldSizes") int size, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, size, "bits");
        TestJob.Builder job = job(size, random).algorithms(anyRules(random) + "; slice=64");
        List<Scenario> scenarios = KINDS.stream()
                .filter(Kind::reduces)
                .flatMap(kind -> Stream.of(Operator.SUM, Operator.AVG, Operator.PRODUCT)
                        .map(operator -> new Scenario(
                                kind,
                                pick(FLOATS, random),
                                operator,
                                size,
                                random.nextInt(size),
                                random.nextInt(20, 150),
                                false,
                                random.nextLong())))
                .toList();

        String[][] apart = roundedResults(job, size, scenarios, false, random.nextLong());
        String[][] inPlace = roundedResults(job, size, scenarios, true, random.nextLong());

        for (int i = 0; i < scenarios.size(); i++) {
            assertThat(inPlace[i]).as("%s", scenarios.get(i)).containsExactly(apart[i]);
            if (scenarios.get(i).kind() == Kind.ALLREDUCE) {
                assertThat(apart[i]).as("%s", scenarios.get(i)).containsOnly(apart[i][0]);
            }
        }
    }

    @Property
    void messagesMatchTheReference(@ForAll("worldSizes") int size, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, size, "mail");
        List<MessageTrial> rounds = Stream.concat(Stream.of(64), EDGE_BYTES.stream())
                .map(edge -> new MessageTrial(size, edge <= Frame.EAGER_BYTES ? 40 : 10, edge, random.nextLong()))
                .toList();

        job(size, random)
                .arenaBytes(16 << 20)
                .run(someStream(random, session -> rounds.forEach(trial -> trial.run(session))));
    }

    /** One rank differs from the others in one respect, on a communicator for each such call. */
    @Property
    void noRankGetsAResultIfOneDisagrees(@ForAll("worldSizes") int size, @ForAll("seeds") long seed) {
        SplittableRandom random = random(seed, size, "mismatch");
        int ranks = Math.max(2, size);
        int odd = random.nextInt(ranks);
        List<Scenario> usual = KINDS.stream()
                .map(kind -> Scenario.draw(kind, ranks, random.nextInt(3) * 40, random.nextLong()))
                .toList();
        List<Scenario> different =
                usual.stream().map(scenario -> changed(scenario, random)).toList();

        job(ranks, random).algorithms(anyRules(random) + "; slice=64").run(someStream(random, session -> {
            SplittableRandom own = random(seed, session.rank(), "memory");
            List<RankCall> parts = (session.rank() == odd ? different : usual)
                    .stream()
                            .map(scenario ->
                                    new RankCall(session, session.world().duplicate(), scenario, own))
                            .toList();
            for (Request call : parts.stream().map(RankCall::start).toList()) {
                Failures.assertFails(call::await, CommJobException.Reason.MISMATCH, "disagree");
            }
            session.world().barrier();
            parts.forEach(RankCall::close);
        }));
    }

    private static Scenario changed(Scenario usual, SplittableRandom random) {
        while (true) {
            Scenario other = Scenario.draw(pick(KINDS, random), usual.ranks(), usual.count() + 1, random.nextLong());
            int respect = random.nextInt(5);
            Scenario changed = new Scenario(
                    respect == 0 ? other.kind() : usual.kind(),
                    respect == 1 && usual.kind() != Kind.BARRIER ? other.type() : usual.type(),
                    respect == 2 && usual.kind().reduces() ? other.operator() : usual.operator(),
                    usual.ranks(),
                    respect == 3 && usual.kind().hasRoot() ? other.root() : usual.root(),
                    respect == 4 && usual.kind() != Kind.BARRIER && !usual.countsVary() ? other.count() : usual.count(),
                    usual.inPlace(),
                    usual.seed());
            if (!changed.equals(usual) && changed.operator().appliesTo(changed.type())) {
                return changed;
            }
        }
    }

    /** By scenario and rank. */
    private static String[][] roundedResults(
            TestJob.Builder job, int size, List<Scenario> scenarios, boolean inPlace, long seed) {
        String[][] results = new String[scenarios.size()][size];
        job.seed(seed).run(someStream(new SplittableRandom(seed), session -> {
            SplittableRandom own = random(seed, session.rank(), "memory");
            for (int i = 0; i < scenarios.size(); i++) {
                results[i][session.rank()] =
                        roundedResult(session, scenarios.get(i).withInPlace(inPlace), own);
            }
        }));
        return results;
    }

    private static String roundedResult(Session session, Scenario scenario, SplittableRandom random) {
        try (RankCall part = new RankCall(session, session.world(), scenario, random)) {
            part.useValuesThatRound();
            part.run();
            return HexFormat.of().formatHex(part.output());
        }
    }

    private static List<Scenario> someScenarios(int size, SplittableRandom random) {
        return Stream.generate(() -> Trial.draw(size, pick(KINDS, random), size, 32, random.nextLong()))
                .limit(8)
                .map(Trial::scenario)
                .toList();
    }

    private static TestJob.Builder job(int size, SplittableRandom random) {
        return TestJob.pods(Shapes.ranksPerPod(size, random))
                .arenaBytes(1 << 20)
                .cores(2 << random.nextInt(3))
                .seed(random.nextLong());
    }

    /** About half of the ranks stream even their small buffers. */
    private static TestJob.Program someStream(SplittableRandom random, TestJob.Program program) {
        long streaming = random.nextLong();
        return session -> {
            if (((streaming >> session.rank()) & 1) == 1) {
                Streaming.forceFor(session);
            }
            program.run(session);
        };
    }

    private static String anyRules(SplittableRandom random) {
        return Choices.rules(random.nextInt(Choices.maxPerKind()));
    }

    private static <T> T pick(List<T> values, SplittableRandom random) {
        return values.get(random.nextInt(values.size()));
    }

    private static SplittableRandom random(long seed, int number, String topic) {
        return new SplittableRandom(Arrays.hashCode(new long[] {seed, number, topic.hashCode()}) + (seed << 32));
    }

    @Provide
    Arbitrary<Integer> worldSizes() {
        return Arbitraries.integers().between(1, Shapes.MAX_RANKS);
    }

    /** Between them they pick every algorithm; the last is the default table. */
    @Provide
    Arbitrary<String> tables() {
        return Arbitraries.of(
                Stream.concat(IntStream.range(0, Choices.maxPerKind()).mapToObj(Choices::rules), Stream.of(""))
                        .toList());
    }

    @Provide
    Arbitrary<Integer> edges() {
        return Arbitraries.of(EDGE_BYTES);
    }

    @Provide
    Arbitrary<Long> seeds() {
        return Arbitraries.of(
                LongStream.rangeClosed(1, Long.getLong("seeds", 1)).boxed().toList());
    }
}
