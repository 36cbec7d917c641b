package io.commjob.lifecycle.plan;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.crds.Limits;
import io.commjob.crds.Role;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * A valid role.
 *
 * @param pods how many run ranks; in an elastic role, how many should
 * @param firstPod the index, in the whole job, of the role's first pod
 * @param arenaBytes what each rank may allocate
 * @param sidecarResources quantities by resource name
 * @param template the user's pod template; copy it before changing it
 */
public record RolePlan(
        String name,
        int pods,
        int ranksPerPod,
        Role.Launch launch,
        int firstPod,
        int firstRank,
        long arenaBytes,
        Map<String, String> sidecarResources,
        JsonNode template,
        Size size,
        Sequence sequence) {

    private static final long CHANNEL_BYTES_PER_RANK = 8 * Units.MIB;
    private static final long INJECTED_BYTES = 48 * Units.MIB;

    /**
     * How the number of pods may differ from {@code pods}.
     *
     * @param step the role runs with a multiple of this
     */
    public record Size(boolean elastic, int min, int step, int spares) {}

    /**
     * When the role runs.
     *
     * @param stage the roles of a stage run together, once those of the earlier stages have finished
     * @param awaitsReady the roles that must be ready before its ranks start
     * @param helper whether it is stopped once the other roles of its stage have succeeded
     */
    public record Sequence(int stage, List<String> awaitsReady, boolean helper) {}

    /** With the spares. */
    public int podCount() {
        return pods + size.spares();
    }

    /** The app's container in the template. */
    public JsonNode app() {
        return template.at("/spec/containers/0");
    }

    /** Whether the app has no command to wrap. It then runs without a launcher, in a new pod for each attempt. */
    public boolean usesEntrypoint() {
        return launch != Role.Launch.ONCE && app().path("command").isEmpty();
    }

    /** How long ranks have between SIGTERM and SIGKILL. */
    public Duration gracePeriod() {
        return Duration.ofSeconds(
                Math.clamp(template.at("/spec/terminationGracePeriodSeconds").asLong(30), 0, Limits.MAX_SECONDS));
    }

    /** The size of a pod's shared volume: arenas, rings and staging space, and the injected launcher and clients. */
    public long volumeBytes() {
        return ranksPerPod * (arenaBytes + CHANNEL_BYTES_PER_RANK) + INJECTED_BYTES;
    }

    /** An elastic role has the job's last indexes, and may have had more pods than now. */
    public boolean holds(int index) {
        return index >= firstPod && (size.elastic() || index < firstPod + podCount());
    }
}
