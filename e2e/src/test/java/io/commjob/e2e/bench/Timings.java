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

/**
 * The times of several implementations on one workload, round by round. The first implementation is the one being
 * judged.
 */
final class Timings {
    /** One of our medians over the best peer's, and the lowest and highest such ratio within one round. */
    record Ratio(Implementation best, double ofMedians, double lowest, double highest) {}

    private final Workload work;
    private final List<Implementation> implementations;
    private final Map<Implementation, List<Map<Cell, Double>>> rounds = new HashMap<>();

    Timings(Workload work, List<Implementation> implementations) {
        this.work = work;
        this.implementations = List.copyOf(implementations);
    }

    Workload work() {
        return work;
    }

    List<Implementation> implementations() {
        return implementations;
    }

    Implementation subject() {
        return implementations.getFirst();
    }

    void add(Implementation implementation, Map<Cell, Double> micros) {
        rounds.computeIfAbsent(implementation, _ -> new ArrayList<>()).add(micros);
    }

    double median(Implementation implementation, Cell cell) {
        double[] sorted = times(implementation, cell).stream()
                .mapToDouble(time -> time)
                .sorted()
                .toArray();
        return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
    }

    /** Empty if no peer ran. */
    Optional<Ratio> ratio(Implementation judged, Cell cell) {
        return implementations.stream()
                .filter(Implementation::isPeer)
                .min(Comparator.comparingDouble(peer -> median(peer, cell)))
                .map(best -> ratio(judged, best, cell));
    }

    private Ratio ratio(Implementation judged, Implementation best, Cell cell) {
        List<Double> ours = times(judged, cell);
        List<Double> theirs = times(best, cell);
        DoubleSummaryStatistics spread = IntStream.range(0, ours.size())
                .mapToDouble(round -> ours.get(round) / theirs.get(round))
                .summaryStatistics();
        return new Ratio(best, median(judged, cell) / median(best, cell), spread.getMin(), spread.getMax());
    }

    private List<Double> times(Implementation implementation, Cell cell) {
        return rounds.getOrDefault(implementation, List.of()).stream()
                .map(round -> Objects.requireNonNull(round.get(cell)))
                .toList();
    }
}
