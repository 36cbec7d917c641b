package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The indexes of an attempt's pods in the order of their ranks, which the status writes as in 0,4,2-3. */
public final class Members {
    private static final Pattern RANGE = Pattern.compile("(\\d{1,4})(?:-(\\d{1,4}))?");

    private Members() {}

    /** Those of the attempt that the status describes. The first holds the coordinator. */
    public static List<Integer> of(JobPlan job, CommJobStatus status) {
        if (!job.isFlexible()) {
            return IntStream.range(0, job.podCount()).boxed().toList();
        }
        return status.membership() == null
                ? List.of()
                : parse(job, status.membership().members());
    }

    static List<Integer> parse(JobPlan job, String text) {
        List<Integer> indexes = new ArrayList<>();
        RANGE.matcher(text).results().forEach(range -> {
            int first = Integer.parseInt(range.group(1));
            IntStream.rangeClosed(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)))
                    .filter(job::mayHavePod)
                    .forEach(indexes::add);
        });
        return indexes;
    }
}
