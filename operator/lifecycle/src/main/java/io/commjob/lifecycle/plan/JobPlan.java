package io.commjob.lifecycle.plan;

import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings.MpiSettings;
import io.commjob.control.settings.SidecarSettings.Timeouts;
import io.commjob.control.settings.SidecarSettings.TransportSettings;
import io.commjob.crds.Role;
import io.commjob.crds.RunPolicy.KeepPods;
import io.commjob.crds.Scheduling;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A valid job, with its defaults filled in and its ranks numbered.
 *
 * @param stallWarning null if the sidecar is to choose
 * @param mpiCollectives whether an MPI program's collectives go through the sidecar
 */
public record JobPlan(
        String name,
        List<RolePlan> roles,
        TransportPlan transport,
        Duration collectiveTimeout,
        Duration peerTimeout,
        @Nullable Duration stallWarning,
        @Nullable Scheduling scheduling,
        Policy policy,
        boolean mpiCollectives) {

    /** Whether the command runs in the first pod only. All roles agree on that. */
    public boolean launchesOnce() {
        return roles.getFirst().launch() == Role.Launch.ONCE;
    }

    public MpiSettings mpi() {
        return new MpiSettings(launchesOnce(), mpiCollectives);
    }

    /** The pod that holds rank 0. */
    public PodPlan masterPod() {
        return pod(roles.getFirst().ranksPerPod() == 0 ? 1 : 0);
    }

    public LauncherConfig launcherConfig(PodPlan pod, PodDirectory directory, String masterName, int masterPort) {
        boolean perPod = pod.role().launch() != Role.Launch.PER_RANK;
        return new LauncherConfig(
                shape(pod), directory, perPod, mpi(), masterPod().index(), masterName, masterPort);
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

    public PodShape shape(PodPlan pod) {
        RolePlan role = pod.role();
        return new PodShape(role.name(), pod.index(), podCount(), pod.firstRank(), role.ranksPerPod(), worldSize());
    }

    /** By default a stall is reported after a minute, or after a third of the collective timeout if that is less. */
    public Timeouts timeouts(RolePlan role) {
        Duration byDefault = Duration.ofMillis(Math.clamp(collectiveTimeout.toMillis() / 3, 1, 60_000));
        Duration stall = stallWarning == null ? byDefault : stallWarning;
        return new Timeouts(collectiveTimeout, stall, peerTimeout, role.gracePeriod());
    }

    /** The job's transport: what each sidecar is told, and what its container needs for that. */
    public record TransportPlan(
            TransportSettings settings,
            List<String> claims,
            List<String> devices,
            List<String> networks,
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
            boolean suspend,
            int disruptionLimit,
            @Nullable Duration resetAfter) {}
}
