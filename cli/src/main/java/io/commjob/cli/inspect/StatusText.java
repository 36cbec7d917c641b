package io.commjob.cli.inspect;

import static java.util.stream.Collectors.joining;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.status.JobReport;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Formats a job's report as text: a summary, a table of ranks, and the stragglers. */
final class StatusText {
    private static final int MAX_STRAGGLERS = 10;
    private static final int MAX_STACKS = 5;
    private static final String NONE = "-";

    private StatusText() {}

    static String of(JobReport report) {
        List<String> parts =
                List.of(summary(report), ranks(report), stragglers(report), stackGroups(report, MAX_STACKS));
        return join(parts);
    }

    static String stacks(JobReport report) {
        return join(List.of(summary(report), stackGroups(report, Integer.MAX_VALUE)));
    }

    private static String stackGroups(JobReport report, int max) {
        return Objects.requireNonNullElse(report.stacks(), List.<JobReport.Stack>of()).stream()
                .limit(max)
                .map(stack ->
                        (stack.ranks().size() == 1 ? "rank " : stack.ranks().size() + " ranks: ")
                                + MessageFormat.ranges(stack.ranks()) + "\n" + stack.text())
                .collect(joining("\n\n"));
    }

    private static String join(List<String> parts) {
        return Text.printable(parts.stream().filter(part -> !part.isEmpty()).collect(joining("\n\n")));
    }

    private static String summary(JobReport report) {
        AttemptStatus status = report.status();
        List<String> lines = new ArrayList<>();
        String state = status.state().name().toLowerCase(Locale.ROOT);
        lines.add("Job " + report.jobName() + ", attempt " + Math.max(0, status.attempt()) + ": " + state);
        add(lines, "Waiting", status.waitingFor());
        add(lines, "Stalled", status.stall() == null ? null : status.stall().message());
        add(lines, "Degraded", status.degraded());
        add(lines, "Separate worlds", status.separateWorlds());
        add(lines, "Cause", status.cause() == null ? null : status.cause().message());
        add(lines, "MPI collectives", collectiveBytes(report));
        add(lines, "No answer from", report.silent().isEmpty() ? null : String.join(", ", report.silent()));
        return String.join("\n", lines);
    }

    private static @Nullable String collectiveBytes(JobReport report) {
        return report.pods().stream()
                .flatMap(pod -> pod.ranks().stream())
                .map(Rank::collectiveBytes)
                .filter(Objects::nonNull)
                .reduce(CollectiveBytes::plus)
                .filter(total -> !total.equals(CollectiveBytes.NONE))
                .map(CollectiveBytes::describe)
                .orElse(null);
    }

    private static void add(List<String> lines, String label, @Nullable String text) {
        if (text != null) {
            lines.add(label + ": " + text);
        }
    }

    private static String ranks(JobReport report) {
        List<List<String>> rows = new ArrayList<>();
        for (Pod pod : report.pods()) {
            for (Rank rank : pod.ranks()) {
                rows.add(List.of(
                        String.valueOf(rank.rank()),
                        pod.name(),
                        pod.node(),
                        transport(report, pod, rank),
                        activity(rank),
                        rank.currentCall().isEmpty() ? NONE : seconds(rank.waitedMs() * 1000),
                        rank.lastCall().isEmpty() ? NONE : rank.lastCall()));
            }
        }
        return table(List.of("RANK", "POD", "NODE", "TRANSPORT", "CURRENT CALL", "WAITED", "LAST CALL"), rows);
    }

    private static String transport(JobReport report, Pod pod, Rank rank) {
        if (!pod.lanes().isEmpty()) {
            return String.join(",", pod.lanes());
        }
        return rank.attached() && report.pods().size() + report.silent().size() == 1 ? "shared memory" : NONE;
    }

    private static String activity(Rank rank) {
        if (!rank.exit().isEmpty()) {
            return "(" + rank.exit() + ")";
        } else if (!rank.attached()) {
            return "(no session)";
        } else if (rank.currentCall().isEmpty() && rank.whereabouts() != null) {
            return "(" + rank.whereabouts() + ")";
        }
        return rank.currentCall().isEmpty() ? NONE : rank.currentCall();
    }

    /** Ranks leave a collective together, so the others waited for the rank that spent the least time in them. */
    private static String stragglers(JobReport report) {
        long longest = report.pods().stream()
                .flatMap(pod -> pod.ranks().stream())
                .mapToLong(StatusText::microsInside)
                .max()
                .orElse(0);
        List<List<String>> rows = report.pods().stream()
                .flatMap(pod -> pod.ranks().stream().map(rank -> Map.entry(rank, pod)))
                .filter(entry -> longest - microsInside(entry.getKey()) >= 1000)
                .sorted(Comparator.comparingLong(entry -> microsInside(entry.getKey())))
                .limit(MAX_STRAGGLERS)
                .map(entry -> List.of(
                        String.valueOf(entry.getKey().rank()),
                        entry.getValue().name(),
                        entry.getValue().node(),
                        seconds(longest - microsInside(entry.getKey()))))
                .toList();
        return table(List.of("STRAGGLER", "POD", "NODE", "OTHERS WAITED"), rows);
    }

    private static long microsInside(Rank rank) {
        return rank.collectiveMicros() + rank.waitedMs() * 1000;
    }

    private static String seconds(long micros) {
        return String.format(Locale.ROOT, "%.3f s", micros / 1e6);
    }

    private static String table(List<String> header, List<List<String>> body) {
        if (body.isEmpty()) {
            return "";
        }
        List<List<String>> rows = new ArrayList<>(body);
        rows.addFirst(header);
        String format = IntStream.range(0, header.size())
                .mapToObj(column -> "%-"
                        + rows.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElseThrow() + "s")
                .collect(joining("   "));
        return rows.stream()
                .map(row -> String.format(format, row.toArray()).stripTrailing())
                .collect(joining("\n"));
    }
}
