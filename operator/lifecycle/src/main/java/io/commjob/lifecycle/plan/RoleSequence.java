package io.commjob.lifecycle.plan;

import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.Role;
import io.commjob.crds.Role.Dependency;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Sorts roles into stages by their dependsOn. A role runs as early as it can, except that one which must be ready for
 * another runs in that role's stage.
 */
final class RoleSequence {
    private static final int MAX_DEPENDENCIES = 8;

    private final List<Role> roles;
    private final List<String> successRoles;
    private final Map<String, Integer> stages = new HashMap<>();

    RoleSequence(List<Role> roles, List<String> successRoles) {
        this.roles = roles;
        this.successRoles = successRoles;
        for (Role role : roles) {
            checkDependencies(role);
            stages.put(role.name(), 0);
        }
        Validation.require(stages.keySet().containsAll(successRoles), "spec.successRoles must name roles of the job");
        while (moveLater()) {
            Validation.require(
                    stages.values().stream().allMatch(stage -> stage < roles.size()),
                    "spec.roles has a role that must both be ready for another role and have finished before it starts");
        }
    }

    RolePlan.Sequence of(Role role) {
        List<String> awaitsReady = dependenciesOf(role).stream()
                .filter(dependency -> dependency.status() == Dependency.Status.READY)
                .map(dependency -> String.valueOf(dependency.name()))
                .toList();
        boolean stageEndsWithout =
                roles.stream().anyMatch(other -> stageOf(other) == stageOf(role) && mustSucceed(other));
        return new RolePlan.Sequence(stageOf(role), awaitsReady, !mustSucceed(role) && stageEndsWithout);
    }

    private void checkDependencies(Role role) {
        String path = "spec.roles[" + roles.indexOf(role) + "].dependsOn";
        for (Dependency dependency : Validation.list(path, role.dependsOn(), MAX_DEPENDENCIES)) {
            Validation.require(
                    stages.containsKey(dependency.name()), path + " must name roles that come before this one");
            Validation.require(dependency.status() != null, path + " needs a status: Ready or Complete");
        }
    }

    private boolean moveLater() {
        Map<String, Integer> before = new HashMap<>(stages);
        for (Role role : roles) {
            for (Dependency dependency : dependenciesOf(role)) {
                boolean together = dependency.status() == Dependency.Status.READY;
                stages.merge(role.name(), stages.getOrDefault(dependency.name(), 0) + (together ? 0 : 1), Math::max);
                if (together) {
                    stages.merge(dependency.name(), stageOf(role), Math::max);
                }
            }
        }
        return !stages.equals(before);
    }

    private boolean mustSucceed(Role role) {
        Dependency onThis = new Dependency(role.name(), Dependency.Status.COMPLETE);
        return successRoles.isEmpty()
                || successRoles.contains(role.name())
                || roles.stream().anyMatch(other -> dependenciesOf(other).contains(onThis));
    }

    private int stageOf(Role role) {
        return stages.getOrDefault(role.name(), 0);
    }

    private static List<Dependency> dependenciesOf(Role role) {
        return requireNonNullElse(role.dependsOn(), List.of());
    }
}
