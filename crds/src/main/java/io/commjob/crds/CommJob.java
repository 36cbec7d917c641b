package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

/** The resource. The CRD and its reference page are generated from this class and the records under it. */
@Group(CommJob.GROUP)
@Version(CommJob.VERSION)
@ShortNames("cjob")
@JsonDeserialize(using = JsonDeserializer.None.class)
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonPropertyOrder({"apiVersion", "kind", "metadata", "spec", "status"})
@JsonIgnoreProperties(
        value = {"apiVersion", "kind"},
        allowGetters = true)
@ValidationRule(
        value = "self.spec.roles.all(r, size(self.metadata.name) + size(r.name) + size(string(r.pods - 1)) + 2 <= 63)",
        message =
                "shorten the job's name or the role's name: the host name <job>-<role>-<pod index> must be at most 63 characters")
@ValidationRule(
        value =
                "self.spec.roles.all(r, !has(r.minPods) && !has(r.spares) || size(self.metadata.name) + size(r.name) + 6 <= 63)",
        message =
                "shorten the job's name or the role's name: with minPods or spares they must have at most 57 characters together")
@ValidationRule(
        value = "[self.spec.?successRoles] == [oldSelf.spec.?successRoles]",
        message = "successRoles cannot change: create a new job")
@ValidationRule(
        value = "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
        message = "the job's name must start with a letter and hold no dot, because it names a Service")
// Optional fields are compared inside lists, since the API server takes the cost of comparing two of them as unbounded.
@ValidationRule(
        value =
                "self.spec.runPolicy.suspend || oldSelf.spec.runPolicy.suspend"
                        + " || oldSelf.?status.?phase.orValue('Pending') in ['Pending', 'Suspended', 'Restarting']"
                        + " || self.spec.roles.map(r, r.template) == oldSelf.spec.roles.map(r, r.template)"
                        + " && self.spec.roles.map(r, r.?launch.orValue('PerRank')) == oldSelf.spec.roles.map(r, r.?launch.orValue('PerRank'))"
                        + " && self.spec.roles.map(r, r.?sharedMemory) == oldSelf.spec.roles.map(r, r.?sharedMemory)"
                        + " && self.spec.roles.map(r, r.?transport) == oldSelf.spec.roles.map(r, r.?transport)"
                        + " && self.spec.transport == oldSelf.spec.transport && self.spec.sharedMemory == oldSelf.spec.sharedMemory"
                        + " && self.spec.collectiveTimeout == oldSelf.spec.collectiveTimeout && self.spec.peerTimeout == oldSelf.spec.peerTimeout"
                        + " && [self.spec.?stallWarning] == [oldSelf.spec.?stallWarning] && [self.spec.?scheduling] == [oldSelf.spec.?scheduling]"
                        + " && [self.spec.?mpi] == [oldSelf.spec.?mpi] && [self.spec.?stallTimeout] == [oldSelf.spec.?stallTimeout]"
                        + " && [self.spec.?torchBackend] == [oldSelf.spec.?torchBackend] && [self.spec.?nodeCheck] == [oldSelf.spec.?nodeCheck]",
        message =
                "only runPolicy and the size of an elastic role can change while ranks run or once the job has ended: set runPolicy.suspend, in this edit or before it, or create a new job")
public final class CommJob implements HasMetadata, Namespaced {
    public static final String GROUP = "commjob.io";
    public static final String VERSION = "v1alpha1";
    public static final String API_VERSION = GROUP + "/" + VERSION;
    public static final String KIND = "CommJob";

    private ObjectMeta metadata = new ObjectMeta();

    @Required
    @JsonPropertyDescription(
            "What to run. Only runPolicy and the size of an elastic role may change while ranks run. Otherwise, and in the edit that suspends the job, so may all but successRoles and the roles' order, names, pods, ranksPerPod, spares and dependsOn.")
    private @Nullable CommJobSpec spec;

    @JsonPropertyDescription("What the operator last observed and decided.")
    private @Nullable CommJobStatus status;

    @Override
    public ObjectMeta getMetadata() {
        return metadata;
    }

    @Override
    public void setMetadata(ObjectMeta metadata) {
        this.metadata = metadata;
    }

    @Override
    public void setApiVersion(String version) {}

    public @Nullable CommJobSpec getSpec() {
        return spec;
    }

    public void setSpec(@Nullable CommJobSpec spec) {
        this.spec = spec;
    }

    public @Nullable CommJobStatus getStatus() {
        return status;
    }

    public void setStatus(@Nullable CommJobStatus status) {
        this.status = status;
    }
}
