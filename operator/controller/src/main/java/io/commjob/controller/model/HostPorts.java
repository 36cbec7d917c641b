package io.commjob.controller.model;

import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.Ports;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import org.jspecify.annotations.Nullable;

/**
 * The ports of pods that use the host's network, within their job's block. The pods also declare their ports, so
 * that the scheduler keeps apart any two that would clash.
 */
public final class HostPorts {
    /** Each pod on a node needs its own ports, and a block has room for this many. */
    private static final int MAX_PODS_PER_NODE = 4;

    private HostPorts() {}

    public static boolean needed(RolePlan role) {
        return role.template().at("/spec/hostNetwork").asBoolean();
    }

    public static Ports of(PodPlan pod, CommJobStatus.@Nullable Assignment assigned) {
        if (!needed(pod.role()) || assigned == null || assigned.firstHostPort() == null) {
            return Ports.DEFAULT;
        }
        int first = assigned.firstHostPort() + 1 + 3 * (pod.index() % MAX_PODS_PER_NODE);
        return new Ports(first, first + 1, first + 2);
    }

    public static int masterPort(JobPlan job, CommJobStatus.Assignment assigned) {
        return needed(job.roles().getFirst()) && assigned.firstHostPort() != null
                ? assigned.firstHostPort()
                : LauncherConfig.DEFAULT_MASTER_PORT;
    }
}
