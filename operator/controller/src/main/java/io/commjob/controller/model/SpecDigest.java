package io.commjob.controller.model;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Scheduling;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Hashes of all that shapes a job's pods. A pod whose hashes differ was created before an edit, and is replaced.
 *
 * @param roles of each role's own fields
 * @param job of those and of the job's fields
 */
public record SpecDigest(Map<String, String> roles, String job) {
    static SpecDigest of(JobPlan plan) {
        Map<String, String> roles = new TreeMap<>();
        for (RolePlan role : plan.roles()) {
            // Running pods carry this hash, so its input must never change.
            roles.put(
                    role.name(),
                    Names.hash(
                            role.template().toString() + role.launch() + role.arenaBytes() + role.sidecarResources()));
        }
        JobPlan.TransportPlan transport = plan.transport();
        SidecarSettings.TransportSettings wire = transport.settings();
        Scheduling scheduling = plan.scheduling();
        List<Object> fields = Arrays.asList(
                roles,
                wire.backend(),
                wire.rdma(),
                wire.sharedMemory(),
                wire.networkInterface(),
                transport.claims(),
                transport.devices(),
                transport.networks(),
                transport.lockMemory(),
                transport.env(),
                plan.collectiveTimeout(),
                plan.peerTimeout(),
                plan.stallWarning(),
                scheduling == null ? null : scheduling.gang() + scheduling.queue());
        return new SpecDigest(roles, Names.hash(fields + laterFields(plan)));
    }

    /** A field adds nothing at its default, so that the hash of an older job stays. */
    private static String laterFields(JobPlan plan) {
        JobPlan.CheckPlan check = plan.nodeCheck();
        return (plan.mpiCollectives() ? " mpi.collectives" : "")
                + (plan.torchBackend() ? " torchBackend" : "")
                + (plan.stallTimeout() == null ? "" : " stallTimeout " + plan.stallTimeout())
                + (check == null ? "" : " nodeCheck " + check.command() + check.links() + check.timeout());
    }

    /** Also covers the sidecar. It is empty for a job that release 0.1.0 assigned, whose pods have no such hash. */
    public String settingsHash(CommJobStatus.@Nullable Assignment assigned) {
        CommJobStatus.SidecarOptions sidecar = assigned == null ? null : assigned.sidecar();
        return assigned == null || sidecar == null
                ? ""
                : Names.hash(List.of(
                                job,
                                assigned.sidecarImage(),
                                sidecar.pullPolicy(),
                                sidecar.pullSecrets(),
                                sidecar.cpuRequest(),
                                sidecar.cpuLimit(),
                                sidecar.memory())
                        .toString());
    }
}
