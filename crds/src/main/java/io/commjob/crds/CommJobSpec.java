package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The spec as the user wrote it: any field may be missing until it has been validated. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(value = "!has(self.pods) || self.roles.exists(r, has(r.minPods))", message = Limits.NOT_ELASTIC_MESSAGE)
@ValidationRule(
        value =
                "self.roles.all(r, !has(r.minPods) || (self.?pods.orValue(r.pods) >= r.minPods"
                        + " && self.?pods.orValue(r.pods) % r.?podStep.orValue(1) == 0 && r.minPods % r.?podStep.orValue(1) == 0))",
        message = Limits.ELASTIC_SIZE_MESSAGE)
@ValidationRule(
        value =
                "!has(self.pods) || self.roles.map(r, (has(r.minPods) ? self.pods : r.pods) + r.?spares.orValue(0)).sum() <= "
                        + Limits.MAX_PODS
                        + " && self.roles.map(r, (has(r.minPods) ? self.pods : r.pods) * r.?ranksPerPod.orValue(1)).sum() <= "
                        + Limits.MAX_RANKS,
        message = "a job has at most " + Limits.MAX_PODS + " pods and " + Limits.MAX_RANKS + " ranks")
@ValidationRule(
        value =
                "!has(self.pods) || self.pods != oldSelf.?pods.orValue(0) || self.roles.map(r, r.pods) == oldSelf.roles.map(r, r.pods)",
        message = "spec.pods replaces the role's pods: change that, or remove it")
@ValidationRule(
        value =
                "!has(self.scheduling) || self.scheduling.gang != 'Kueue'"
                        + " || self.roles.all(r, !has(r.minPods) && (!has(r.dependsOn) || r.dependsOn.all(d, d.status != 'Complete')))",
        message = Limits.KUEUE_MESSAGE)
@ValidationRule(
        value = "!has(self.successRoles) || self.successRoles.all(name, self.roles.exists(r, r.name == name))",
        message = "successRoles must name roles of the job")
@ValidationRule(
        value =
                "!self.roles.exists(r, r.?launch.orValue('PerRank') == 'Once') || !has(self.successRoles) && !self.roles.exists(r, has(r.dependsOn))",
        message = Limits.ONCE_ROLES_MESSAGE)
@ValidationRule(
        value =
                "!(has(self.successRoles) || has(self.nodeCheck) || self.?torchBackend.orValue('Native') == 'CommJob'"
                        + " || self.roles.exists(r, has(r.minPods) || r.?spares.orValue(0) > 0 || has(r.dependsOn)))"
                        + " || self.roles.exists(r, r.?launch.orValue('PerRank') == 'Once')"
                        + " || self.roles.all(r, size(r.template.spec.containers) == 0 || size(r.template.spec.containers[0].?command.orValue([])) > 0)",
        message = "each role's first container " + Limits.LAUNCHER_MESSAGE)
public record CommJobSpec(
        @Required
        @Size(max = Limits.MAX_ROLES) @ValidationRule(value = "size(self) > 0", message = "roles needs at least one role")
        @ValidationRule(
                value = "self.all(a, self.exists_one(b, b.name == a.name))",
                message = "roles must have different names: rename one")
        @ValidationRule(
                value = "self.map(r, r.pods + r.?spares.orValue(0)).sum() <= " + Limits.MAX_PODS,
                message = "a job has at most " + Limits.MAX_PODS + " pods")
        @ValidationRule(
                value = "self.map(r, r.pods * r.?ranksPerPod.orValue(1)).sum() <= " + Limits.MAX_RANKS,
                message = "a job has at most " + Limits.MAX_RANKS + " ranks")
        @ValidationRule(
                value = "self.map(r, r.name) == oldSelf.map(r, r.name)"
                        + " && self.map(r, has(r.minPods) ? 0 : r.pods) == oldSelf.map(r, has(r.minPods) ? 0 : r.pods)"
                        + " && self.map(r, r.?ranksPerPod.orValue(1)) == oldSelf.map(r, r.?ranksPerPod.orValue(1))",
                message =
                        "the roles' order, name, pods and ranksPerPod cannot change: create a new job, and give a role minPods to let its pods change")
        @ValidationRule(
                value = "self.map(r, r.?spares.orValue(0)) == oldSelf.map(r, r.?spares.orValue(0))"
                        + " && self.map(r, r.?dependsOn) == oldSelf.map(r, r.?dependsOn)",
                message = "the roles' spares and dependsOn cannot change: create a new job")
        @ValidationRule(value = "size(self.filter(r, has(r.minPods))) <= 1", message = Limits.ONE_ELASTIC_MESSAGE)
        @ValidationRule(
                value =
                        "self.all(r, !has(r.dependsOn) || r.dependsOn.all(d, d.name != r.name && self.exists(o, o.name == d.name)))",
                message = "dependsOn must name other roles of the job")
        @ValidationRule(
                value =
                        "self.all(r, size(r.template.spec.containers) == 0 || size(r.template.spec.containers[0].?command.orValue([])) > 0"
                                + " || r.?ranksPerPod.orValue(1) == 1 || r.?launch.orValue('PerRank') == 'PerPod'"
                                + " || self[0].?launch.orValue('PerRank') == 'Once')",
                message = "the first container " + Limits.COMMAND_MESSAGE)
        @ValidationRule(
                value =
                        "self.all(r, !has(r.launch) || (r.launch == 'Once') == (self[0].?launch.orValue('PerRank') == 'Once'))",
                message = Limits.ONCE_MESSAGE)
        @ValidationRule(
                value =
                        "size(self) == 0 || self[0].?launch.orValue('PerRank') != 'Once' || size(self[0].template.spec.containers) == 0"
                                + " || size(self[0].template.spec.containers[0].?command.orValue([])) > 0",
                message = "the first container " + Limits.ONCE_COMMAND_MESSAGE)
        @ValidationRule(
                value =
                        "self.all(r, r.?ranksPerPod.orValue(1) > 0 || (r.name == self[0].name && size(self) > 1 && r.pods == 1 && !has(r.minPods)"
                                + " && r.?launch.orValue('PerRank') == 'Once'))",
                message = "ranksPerPod " + Limits.NO_RANKS_MESSAGE)
        @JsonPropertyDescription("The groups of identical pods. Ranks are numbered role by role, pod by pod.")
        @Nullable List<Role> roles,

        @Default("{}")
        @JsonPropertyDescription(
                "How the sidecars reach each other. It covers calls through CommJob only: an app that uses NCCL keeps its own devices.")
        @Nullable Transport transport,

        @Default(Limits.DEFAULT_SHARED_MEMORY)
        @ValidationRule(value = Limits.SHARED_MEMORY_RULE, message = Limits.SHARED_MEMORY_MESSAGE)
        @JsonPropertyDescription(
                "The size of each rank's arena, from which it allocates zero-copy buffers. It counts as the sidecar's memory.")
        @Nullable Quantity sharedMemory,

        @Default(Limits.DEFAULT_COLLECTIVE_TIMEOUT)
        @Size(max = 32) @ValidationRule(value = Limits.DURATION_RULE, message = Limits.DURATION_MESSAGE)
        @JsonPropertyDescription(
                "How long a call may wait without progress before it fails and names the rank that it waited for.")
        @Nullable String collectiveTimeout,

        @Default(Limits.DEFAULT_PEER_TIMEOUT)
        @Size(max = 32) @ValidationRule(value = Limits.DURATION_RULE, message = Limits.DURATION_MESSAGE)
        @JsonPropertyDescription(
                "The time within which a frozen sidecar, a lost node or a broken link ends the attempt. Less than 1s counts as 1s.")
        @Nullable String peerTimeout,

        @Size(max = 32) @ValidationRule(value = Limits.DURATION_RULE, message = Limits.DURATION_MESSAGE)
        @JsonPropertyDescription(
                "How long a call may wait before the job is reported as Stalled. By default a minute, or a third of collectiveTimeout if that is less.")
        @Nullable String stallWarning,

        @JsonPropertyDescription("Gang scheduling: all pods are placed, or none.") @Nullable Scheduling scheduling,

        @Default("{}") @JsonPropertyDescription("Restarts, deadlines, suspension and clean-up.") @Nullable RunPolicy runPolicy,

        @JsonPropertyDescription("Settings for MPI programs.") @Nullable Mpi mpi,

        @Size(max = 32) @ValidationRule(value = Limits.DURATION_RULE, message = Limits.DURATION_MESSAGE)
        @JsonPropertyDescription(
                "A call that has waited this long ends the attempt, with the stall report as its cause. By default a stall ends nothing.")
        @Nullable String stallTimeout,

        @JsonPropertyDescription(
                "CommJob gives our backend to a PyTorch script that asks for Gloo, or for no backend, for its CPU tensors. Native, the default, does not.")
        @Nullable TorchBackend torchBackend,

        @Min(1) @Max(Limits.MAX_PODS) @JsonPropertyDescription(
                "Replaces the pods of the role that has minPods. kubectl scale sets it, and an autoscaler needs it to be set.")
        @Nullable Integer pods,

        @Size(max = Limits.MAX_ROLES) @JsonPropertyDescription(
                "The job succeeds once these roles have, and the other roles are then stopped. By default all must succeed.")
        @Nullable List<String> successRoles,

        @JsonPropertyDescription(
                "Checks the nodes before each attempt, and keeps the job off those that fail. {} turns it on with the defaults.")
        @Nullable NodeCheck nodeCheck) {

    /** Which backend serves a PyTorch script that asks for Gloo. */
    public enum TorchBackend {
        @JsonProperty("Native")
        NATIVE,
        @JsonProperty("CommJob")
        COMMJOB
    }
}
