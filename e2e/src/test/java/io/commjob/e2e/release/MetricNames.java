package io.commjob.e2e.release;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The {@code commjob_} metrics of a scrape: each one's type, and each series' name with each of its labels. */
final class MetricNames {
    private static final Pattern TYPE = Pattern.compile("# TYPE (commjob_\\w+) (\\w+)");
    private static final Pattern SAMPLE = Pattern.compile("(commjob_\\w+)(.*)");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"[^\"]*\"");

    private MetricNames() {}

    static List<String> of(String scrape) {
        return scrape.lines().flatMap(MetricNames::describe).toList();
    }

    private static Stream<String> describe(String line) {
        Matcher type = TYPE.matcher(line);
        if (type.matches()) {
            return Stream.of(type.group(1) + " is a " + type.group(2));
        }
        Matcher sample = SAMPLE.matcher(line);
        if (!sample.matches()) {
            return Stream.empty();
        }
        String name = sample.group(1);
        return Stream.concat(
                Stream.of(name),
                LABEL.matcher(sample.group(2)).results().map(label -> name + " has the label " + label.group(1)));
    }
}
