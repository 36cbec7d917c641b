package io.commjob.e2e.bench;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The times of several implementations on one workload, turn by turn. The first one is being judged. */
final class Timings {
    /** One implementation's time over another's in the same turn: the typical value, and the quartiles. */
    record Ratio(Implementation other, double typical, double low, double high) {}

    private record Series(Implementation implementation, Cell cell) {}

    private final Workload work;
    private final List<Implementation> implementations;
    private final Map<Series, List<Double>> turns = new HashMap<>();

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

    void add(Implementation implementation, Cell cell, double micros) {
        times(implementation, cell).add(micros);
    }

    double typical(Implementation implementation, Cell cell) {
        DoubleStream times = times(implementation, cell).stream().mapToDouble(time -> time);
        return cell.isTraining()
                ? times.average().orElseThrow()
                : quantile(times.sorted().toArray(), 0.5);
    }

    /** Against the peer that makes us look worst. Empty if no peer ran. */
    Optional<Ratio> overBestPeer(Implementation judged, Cell cell) {
        return implementations.stream()
                .filter(Implementation::isPeer)
                .map(peer -> ratio(judged, peer, cell))
                .max(Comparator.comparingDouble(Ratio::typical));
    }

    Ratio ratio(Implementation judged, Implementation other, Cell cell) {
        List<Double> ours = times(judged, cell);
        List<Double> theirs = times(other, cell);
        double[] ratios = IntStream.range(0, ours.size())
                .mapToDouble(turn -> ours.get(turn) / theirs.get(turn))
                .sorted()
                .toArray();
        double typical = cell.isTraining() ? typical(judged, cell) / typical(other, cell) : quantile(ratios, 0.5);
        return new Ratio(other, typical, quantile(ratios, 0.25), quantile(ratios, 0.75));
    }

    private List<Double> times(Implementation implementation, Cell cell) {
        return turns.computeIfAbsent(new Series(implementation, cell), _ -> new ArrayList<>());
    }

    private static double quantile(double[] sorted, double share) {
        double at = (sorted.length - 1) * share;
        double below = sorted[(int) at];
        return below + (sorted[(int) Math.ceil(at)] - below) * (at - Math.floor(at));
    }
}
