package io.commjob.e2e.bench;

import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.function.Function;

/** Timings as Markdown that also reads well in a terminal. */
final class Tables {
    private final Timings timings;
    private final List<Cell> cells;
    private final StringBuilder text = new StringBuilder();

    private Tables(Timings timings, String collective) {
        this.timings = timings;
        cells = timings.work().cells().stream()
                .filter(cell -> cell.collective().equals(collective))
                .toList();
    }

    /** One table for each collective. */
    static String of(Timings timings) {
        return timings.work().collectives().stream()
                .map(collective -> new Tables(timings, collective).table(collective))
                .collect(joining("\n"));
    }

    /** Compares the subject's last size with its first. */
    static String growth(Timings timings) {
        Cell small = timings.work().cells().getFirst();
        Cell large = timings.work().cells().getLast();
        double ratio = (timings.typical(timings.subject(), large) / large.bytes())
                / (timings.typical(timings.subject(), small) / small.bytes());
        return format(
                "With %s, a byte of %s takes %.2f times as long as a byte of %s. Target: %s.%n",
                timings.work().shape(), large.size(), ratio, small.size(), verdict(ratio, Targets.GROWTH));
    }

    private String table(String collective) {
        Duration gap = timings.work().gap();
        row(
                collective + ", " + timings.work().shape() + (gap.isZero() ? "" : ", " + gap.toMillis() + " ms apart")
                        + ", µs",
                Cell::size);
        text.append("|---|").append("--:|".repeat(cells.size())).append('\n');
        for (Implementation implementation : timings.implementations()) {
            row(implementation.title(), cell -> micros(timings.typical(implementation, cell)));
        }
        if (timings.implementations().stream().anyMatch(Implementation::isPeer)) {
            boolean both = timings.implementations().contains(Implementation.ORDINARY);
            overBestPeer(timings.subject(), both ? "arena " : "");
            if (both) {
                overBestPeer(Implementation.ORDINARY, "malloc ");
            }
            if (timings.implementations().contains(Implementation.PROXY)) {
                row(
                        "the proxy over the best peer",
                        cell -> typical(
                                timings.overBestPeer(Implementation.PROXY, cell).orElseThrow()));
            }
        }
        if (timings.implementations().containsAll(List.of(Implementation.JAVA, Implementation.COMMJOB))) {
            row(
                    "commjob bench over C ranks",
                    cell -> typical(timings.ratio(Implementation.JAVA, Implementation.COMMJOB, cell)));
        }
        return text.toString();
    }

    private void overBestPeer(Implementation judged, String prefix) {
        Function<Cell, Timings.Ratio> ratio =
                cell -> timings.overBestPeer(judged, cell).orElseThrow();
        Function<Cell, OptionalDouble> target = cell -> Targets.of(judged, timings.work(), cell);
        row("**" + prefix + "over the best peer**", ratio.andThen(of -> format("**%.2f**", of.typical())));
        row("spread", ratio.andThen(of -> format("%.2f–%.2f", of.low(), of.high())));
        if (cells.stream().map(target).anyMatch(OptionalDouble::isPresent)) {
            row(
                    "target",
                    cell -> target.apply(cell).stream()
                            .mapToObj(most -> verdict(ratio.apply(cell).typical(), most))
                            .collect(joining()));
        }
    }

    private void row(String label, Function<Cell, String> entry) {
        text.append(format("| %-36s |", label));
        cells.forEach(cell -> text.append(format(" %11s |", entry.apply(cell))));
        text.append('\n');
    }

    private static String typical(Timings.Ratio ratio) {
        return format("%.2f", ratio.typical());
    }

    private static String verdict(double ratio, double target) {
        return format("%.2f %s", target, ratio <= target ? "met" : "missed");
    }

    private static String micros(double micros) {
        return format(micros < 1 ? "%.3f" : micros < 100 ? "%.1f" : "%,.0f", micros);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
