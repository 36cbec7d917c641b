package io.commjob.lifecycle.plan;

import static io.commjob.lifecycle.plan.Validation.inRange;
import static io.commjob.lifecycle.plan.Validation.require;
import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.Limits;
import io.commjob.crds.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks how many pods each role has, and numbers them. */
record RoleSizes(List<Role> roles, @Nullable Integer elasticPods) {

    RoleSizes {
        long elastic = roles.stream().filter(role -> role.minPods() != null).count();
        require(elastic <= 1, "spec.roles: " + Limits.ONE_ELASTIC_MESSAGE);
        require(elasticPods == null || elastic == 1, "spec.pods: " + Limits.NOT_ELASTIC_MESSAGE);
    }

    int pods(Role role) {
        int own = inRange(path(role) + ".pods", requireNonNullElse(role.pods(), 0), 1, Limits.MAX_PODS);
        return role.minPods() == null || elasticPods == null
                ? own
                : inRange("spec.pods", elasticPods, 1, Limits.MAX_PODS);
    }

    RolePlan.Size size(Role role) {
        String path = path(role);
        int pods = pods(role);
        int spares = inRange(path + ".spares", requireNonNullElse(role.spares(), 0), 0, Limits.MAX_SPARES);
        if (role.minPods() == null) {
            return new RolePlan.Size(false, pods, 1, spares);
        }
        int min = inRange(path + ".minPods", role.minPods(), 1, Limits.MAX_PODS);
        int step = inRange(path + ".podStep", requireNonNullElse(role.podStep(), 1), 1, Limits.MAX_PODS);
        require(pods >= min && pods % step == 0 && min % step == 0, path + "." + Limits.ELASTIC_SIZE_MESSAGE);
        return new RolePlan.Size(true, min, step, spares);
    }

    /** The elastic role comes last, so that no pod's index changes with its size. */
    int firstPod(Role role) {
        return (role.minPods() == null ? roles.subList(0, roles.indexOf(role)) : roles)
                .stream()
                        .filter(other -> other.minPods() == null)
                        .mapToInt(other -> pods(other) + size(other).spares())
                        .sum();
    }

    private String path(Role role) {
        return "spec.roles[" + roles.indexOf(role) + "]";
    }
}
