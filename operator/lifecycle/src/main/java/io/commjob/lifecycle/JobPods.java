package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job's pods by index. The newest pod of each index is its current one, and any others are leftovers. */
final class JobPods {
    /** A pod without ranks may be replaced within one attempt. */
    private static final Comparator<PodState> AGE = Comparator.comparingInt(PodState::attempt)
            .thenComparingInt(pod -> pod.name().length())
            .thenComparing(PodState::name);

    private final JobPlan job;
    private final List<PodState> all;
    private final Map<Integer, PodState> current = new TreeMap<>();

    JobPods(JobPlan job, List<PodState> pods) {
        this.job = job;
        this.all = pods;
        for (PodState pod : pods) {
            if (job.mayHavePod(pod.index())) {
                current.merge(pod.index(), pod, BinaryOperator.maxBy(AGE));
            }
        }
    }

    @Nullable PodState at(int index) {
        return current.get(index);
    }

    boolean has(int index, Predicate<PodState> test) {
        PodState pod = current.get(index);
        return pod != null && test.test(pod);
    }

    List<PodState> current(Predicate<PodState> test) {
        return current.values().stream().filter(test).toList();
    }

    List<PodState> all(Predicate<PodState> test) {
        return all.stream().filter(test).toList();
    }

    boolean isCurrent(PodState pod) {
        return pod.equals(current.get(pod.index()));
    }

    RolePlan roleOf(PodState pod) {
        return job.pod(pod.index()).role();
    }

    /** Those of the plans whose index has no current pod that passes the test. */
    List<PodPlan> lacking(List<PodPlan> plans, Predicate<PodState> test) {
        return plans.stream().filter(plan -> !has(plan.index(), test)).toList();
    }

    List<CommJobStatus.RoleStatus> counts() {
        return job.roles().stream().map(this::count).toList();
    }

    private CommJobStatus.RoleStatus count(RolePlan role) {
        int pending = 0;
        int running = 0;
        int succeeded = 0;
        int failed = 0;
        for (PodState pod : current(pod -> role.holds(pod.index()) && !pod.terminating())) {
            if (pod.end() == null && pod.appStarted()) {
                running++;
            } else if (pod.end() == null) {
                pending++;
            } else if (Objects.equals(pod.end().exitCode(), 0)) {
                succeeded++;
            } else {
                failed++;
            }
        }
        return new CommJobStatus.RoleStatus(role.name(), pending, running, succeeded, failed);
    }
}
