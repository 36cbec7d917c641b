package io.commjob.lifecycle;

import io.commjob.crds.CommJobSpec;
import io.commjob.crds.RunPolicy.KeepPods;
import io.commjob.crds.Scheduling;
import io.commjob.crds.Transport;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A valid job, with its defaults filled in and its ranks numbered.
 *
 * @param stallWarning null if the sidecar is to choose
 */
public record JobPlan(
        String name,
        List<RolePlan> roles,
        Wire transport,
        Duration collectiveTimeout,
        Duration peerTimeout,
        @Nullable Duration stallWarning,
        @Nullable Scheduling scheduling,
        Policy policy) {

    /** Validates a spec. The CRD refuses the same mistakes, for jobs that pass through an API server. */
    public static JobPlan of(String name, CommJobSpec spec) {
        return Validation.plan(name, spec);
    }

    public int podCount() {
        return roles.getLast().firstPod() + roles.getLast().pods();
    }

    public int worldSize() {
        RolePlan last = roles.getLast();
        return last.firstRank() + last.pods() * last.ranksPerPod();
    }

    /** The pod with this index in the whole job. */
    public PodPlan pod(int index) {
        Objects.checkIndex(index, podCount());
        RolePlan role = roles.stream()
                .filter(r -> index < r.firstPod() + r.pods())
                .findFirst()
                .orElseThrow();
        return new PodPlan(name, role, index);
    }

    public List<PodPlan> pods() {
        return IntStream.range(0, podCount()).mapToObj(this::pod).toList();
    }

    /**
     * The job's transport.
     *
     * @param interfaceName where peers connect, or an empty text for the pod's own address
     */
    public record Wire(
            Transport.Backend backend,
            Transport.Rdma rdma,
            List<String> claims,
            List<String> devices,
            String interfaceName,
            List<String> networks,
            boolean sameNodeMemory,
            boolean lockMemory,
            Map<String, String> env) {}

    /** The job's run policy. A deadline or time to live that is null does not apply. */
    public record Policy(
            int backoffLimit,
            Set<Integer> fatalExitCodes,
            @Nullable Duration activeDeadline,
            @Nullable Duration startupDeadline,
            @Nullable Duration timeToLive,
            KeepPods keepPods,
            boolean suspend) {}
}
