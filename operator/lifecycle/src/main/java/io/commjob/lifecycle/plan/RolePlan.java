package io.commjob.lifecycle.plan;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.crds.Limits;
import io.commjob.crds.Role;
import java.time.Duration;
import java.util.Map;

/**
 * A valid role.
 *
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
        JsonNode template) {

    private static final long CHANNEL_BYTES_PER_RANK = 8 * Units.MIB;
    private static final long INJECTED_BYTES = 48 * Units.MIB;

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
}
