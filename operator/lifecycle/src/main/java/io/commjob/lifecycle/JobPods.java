package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A job's pods by index. The newest pod of each index is a member of the job, and any others are leftovers. */
final class JobPods {
    private final JobPlan job;
    private final List<PodState> all;
    private final Map<Integer, PodState> members = new TreeMap<>();

    JobPods(JobPlan job, List<PodState> pods) {
        this.job = job;
        this.all = pods;
        for (PodState pod : pods) {
            if (pod.index() >= 0 && pod.index() < job.podCount()) {
                members.merge(pod.index(), pod, (a, b) -> a.attempt() >= b.attempt() ? a : b);
            }
        }
    }

    @Nullable PodState member(int index) {
        return members.get(index);
    }

    List<PodState> members(Predicate<PodState> test) {
        return members.values().stream().filter(test).toList();
    }

    List<PodState> all(Predicate<PodState> test) {
        return all.stream().filter(test).toList();
    }

    boolean isMember(PodState pod) {
        return pod.equals(members.get(pod.index()));
    }

    /** The plans of the indexes that have no member that passes the test. */
    List<PodPlan> plansWithout(Predicate<PodState> test) {
        return IntStream.range(0, job.podCount())
                .filter(index -> !members.containsKey(index) || !test.test(members.get(index)))
                .mapToObj(job::pod)
                .toList();
    }

    List<CommJobStatus.RoleStatus> counts() {
        return job.roles().stream().map(this::count).toList();
    }

    private CommJobStatus.RoleStatus count(RolePlan role) {
        int pending = 0;
        int running = 0;
        int succeeded = 0;
        int failed = 0;
        for (int index = role.firstPod(); index < role.firstPod() + role.pods(); index++) {
            PodState pod = members.get(index);
            if (pod == null || pod.terminating()) {
                continue;
            }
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
