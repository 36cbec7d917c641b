package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Carries a JobSet's success policy and order of start over to the roles that have been made of its jobs. */
final class RolePolicies {
    private static final String NEEDS_COMMANDS = "it needs a command in the first container of every role";

    private final ObjectNode spec;
    private final Map<String, ObjectNode> roles = new LinkedHashMap<>();
    private final boolean haveCommands;

    RolePolicies(ObjectNode spec) {
        this.spec = spec;
        spec.path("roles").forEach(role -> roles.put(role.path("name").asText(), (ObjectNode) role));
        haveCommands = roles.values().stream()
                .noneMatch(
                        role -> role.at("/template/spec/containers/0/command").isEmpty());
    }

    void success(Fields policy) {
        policy.dropUnless(
                "operator", "All", "the job succeeds when all pods of its successRoles, or of all roles, have");
        if (!haveCommands) {
            policy.drop("targetReplicatedJobs", NEEDS_COMMANDS);
        }
        policy.take("targetReplicatedJobs")
                .filter(names -> !names.isArray() || !names.isEmpty())
                .ifPresent(names -> spec.set("successRoles", names));
    }

    void startup(Fields policy) {
        if (!haveCommands) {
            policy.dropUnless("startupPolicyOrder", "AnyOrder", NEEDS_COMMANDS);
        }
        if (policy.choice("startupPolicyOrder", "AnyOrder", "InOrder")
                .orElse("")
                .equals("InOrder")) {
            List<String> names = List.copyOf(roles.keySet());
            for (int i = 1; i < names.size(); i++) {
                addDependency(names.get(i), names.get(i - 1), "Ready");
            }
        }
    }

    void dependencies(String role, Fields replicated) {
        if (!haveCommands) {
            replicated.drop("dependsOn", NEEDS_COMMANDS);
        }
        for (Fields dependency : replicated.objects("dependsOn")) {
            String status = dependency
                    .choice("status", "Ready", "Complete")
                    .orElseThrow(() -> new UserError(dependency.path("status") + " is missing"));
            addDependency(role, dependency.text("name").orElse(""), status);
        }
    }

    private void addDependency(String role, String other, String status) {
        Objects.requireNonNull(roles.get(role))
                .withArrayProperty("dependsOn")
                .addObject()
                .put("name", other)
                .put("status", status);
    }
}
