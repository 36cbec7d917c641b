package io.commjob.lifecycle.plan;

import io.commjob.control.settings.AttemptSettings;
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
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A valid job, with its defaults filled in and its ranks numbered.
 *
 * @param stallWarning null if the sidecar is to choose
 * @param mpiCollectives whether an MPI program's collectives go through the sidecar
 * @param successRoles empty if all roles must succeed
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
        boolean mpiCollectives,
        @Nullable Duration stallTimeout,
        boolean torchBackend,
        List<String> successRoles,
        @Nullable CheckPlan nodeCheck) {

    /** Whether its attempts may have different pods. Each order then tells a pod its place. */
    public boolean isFlexible() {
        return !successRoles.isEmpty()
                || roles.stream()
                        .anyMatch(role -> role.size().elastic()
                                || role.size().spares() > 0
                                || role.sequence().stage() > 0
                                || !role.sequence().awaitsReady().isEmpty());
    }

    /** Whether the same pods exist from its start to its end, as Kueue needs. */
    public boolean hasFixedPods() {
        return roles.stream()
                .noneMatch(role -> role.size().elastic() || role.sequence().stage() > 0);
    }

    public Optional<RolePlan> elasticRole() {
        return roles.stream().filter(role -> role.size().elastic()).findFirst();
    }

    public AttemptSettings attempts() {
        return nodeCheck == null
                ? new AttemptSettings(isFlexible(), stallTimeout, null, false, false)
                : new AttemptSettings(
                        isFlexible(),
                        stallTimeout,
                        nodeCheck.timeout(),
                        !nodeCheck.command().isEmpty(),
                        nodeCheck.links());
    }

    /** Whether the command runs in the first pod only. All roles agree on that. */
    public boolean launchesOnce() {
        return roles.getFirst().launch() == Role.Launch.ONCE;
    }

    public MpiSettings mpi() {
        return new MpiSettings(launchesOnce(), mpiCollectives);
    }

    /** The pod that holds rank 0. */
    public PodPlan masterPod() {
        return pod(roles.get(roles.getFirst().ranksPerPod() == 0 ? 1 : 0).firstPod());
    }

    public LauncherConfig launcherConfig(PodPlan pod, PodDirectory directory, String masterName, int masterPort) {
        boolean perPod = pod.role().launch() != Role.Launch.PER_RANK;
        return new LauncherConfig(
                shape(pod),
                directory,
                perPod,
                mpi(),
                masterPod().index(),
                masterName,
                masterPort,
                isFlexible(),
                torchBackend,
                nodeCheck == null ? List.of() : nodeCheck.command());
    }

    /** With the spares. */
    public int podCount() {
        return roles.stream().mapToInt(RolePlan::podCount).sum();
    }

    public int worldSize() {
        RolePlan last = roles.getLast();
        return last.firstRank() + last.pods() * last.ranksPerPod();
    }

    public boolean mayHavePod(int index) {
        return roles.stream().anyMatch(role -> role.holds(index));
    }

    /** The pod with this index in the whole job. */
    public PodPlan pod(int index) {
        RolePlan role = roles.stream().filter(r -> r.holds(index)).findFirst().orElseThrow();
        return new PodPlan(name, role, index);
    }

    /** In a flexible job this is only a guess, from which the sidecar learns what to warm up for. */
    public PodShape shape(PodPlan pod) {
        RolePlan role = pod.role();
        if (isFlexible()) {
            return new PodShape(role.name(), roles.indexOf(role), podCount(), 0, role.ranksPerPod(), worldSize());
        }
        return new PodShape(role.name(), pod.index(), podCount(), pod.firstRank(), role.ranksPerPod(), worldSize());
    }

    /** By default a stall is reported after a minute, or after a third of the collective timeout if that is less. */
    public Timeouts timeouts(RolePlan role) {
        Duration byDefault = Duration.ofMillis(Math.clamp(collectiveTimeout.toMillis() / 3, 1, 60_000));
        Duration stall = stallWarning == null ? byDefault : stallWarning;
        if (stallTimeout != null && stallTimeout.compareTo(stall) < 0) {
            stall = stallTimeout;
        }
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
            @Nullable Duration resetAfter,
            Duration resizeWait,
            Duration growInterval) {}

    /** The node check. Its command may be empty. */
    public record CheckPlan(List<String> command, boolean links, Duration timeout, int failureLimit) {}
}
