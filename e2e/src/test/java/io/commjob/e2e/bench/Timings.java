package io.commjob.e2e.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/** The times of several contenders on one workload, round by round. The first contender is the one being judged. */
final class Timings {
    /** The subject's median over the best peer's, and the lowest and highest such ratio within one round. */
    record Ratio(Contender best, double ofMedians, double lowest, double highest) {}

    private final Workload work;
    private final List<Contender> contenders;
    private final Map<Contender, List<Map<Cell, Double>>> rounds = new HashMap<>();

    Timings(Workload work, List<Contender> contenders) {
        this.work = work;
        this.contenders = List.copyOf(contenders);
    }

    Workload work() {
        return work;
    }

    List<Contender> contenders() {
        return contenders;
    }

    Contender subject() {
        return contenders.getFirst();
    }

    void add(Contender contender, Map<Cell, Double> micros) {
        rounds.computeIfAbsent(contender, _ -> new ArrayList<>()).add(micros);
    }

    double median(Contender contender, Cell cell) {
        double[] sorted = times(contender, cell).stream()
                .mapToDouble(time -> time)
                .sorted()
                .toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** Empty if no peer ran. */
    Optional<Ratio> ratio(Cell cell) {
        return contenders.stream()
                .filter(Contender::isPeer)
                .min(Comparator.comparingDouble(peer -> median(peer, cell)))
                .map(best -> ratio(best, cell));
    }

    private Ratio ratio(Contender best, Cell cell) {
        List<Double> ours = times(subject(), cell);
        List<Double> theirs = times(best, cell);
        DoubleSummaryStatistics spread = IntStream.range(0, ours.size())
                .mapToDouble(round -> ours.get(round) / theirs.get(round))
                .summaryStatistics();
        return new Ratio(best, median(subject(), cell) / median(best, cell), spread.getMin(), spread.getMax());
    }

    private List<Double> times(Contender contender, Cell cell) {
        return rounds.getOrDefault(contender, List.of()).stream()
                .map(round -> Objects.requireNonNull(round.get(cell)))
                .toList();
    }
}
