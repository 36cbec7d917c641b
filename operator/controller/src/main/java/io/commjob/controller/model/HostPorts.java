package io.commjob.controller.model;

import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.Ports;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The ports of pods that use the host's network. Each job gets a block, so that jobs can share a node. The pods also
 * declare their ports, so that the scheduler keeps apart any two that would still clash.
 */
public final class HostPorts {
    // Below the NodePort and ephemeral ranges, and PyTorch's own 29400 and 29500.
    private static final int FIRST = 20_000;
    private static final int BLOCKS = 512;
    private static final int BLOCK_SIZE = 16;
    /** How many pods of one job fit on a node. Each has ports of its own, and Kueue allows a group only eight shapes of pod. */
    private static final int SLOTS = 4;

    private HostPorts() {}

    public static boolean needed(RolePlan role) {
        return role.template().at("/spec/hostNetwork").asBoolean();
    }

    /** The first port of a free block, or of a shared one when none is free. */
    public static int choose(String jobUid, Set<Integer> taken) {
        int start = Math.floorMod(jobUid.hashCode(), BLOCKS);
        return IntStream.range(0, BLOCKS)
                .map(step -> FIRST + (start + step) % BLOCKS * BLOCK_SIZE)
                .filter(port -> !taken.contains(port))
                .findFirst()
                .orElse(FIRST + start * BLOCK_SIZE);
    }

    public static Ports of(PodPlan pod, CommJobStatus.@Nullable Assignment assigned) {
        if (!needed(pod.role()) || assigned == null || assigned.firstHostPort() == null) {
            return Ports.DEFAULT;
        }
        int first = assigned.firstHostPort() + 1 + 3 * (pod.index() % SLOTS);
        return new Ports(first, first + 1, first + 2);
    }

    public static int masterPort(JobPlan job, CommJobStatus.Assignment assigned) {
        return needed(job.roles().getFirst()) && assigned.firstHostPort() != null
                ? assigned.firstHostPort()
                : LauncherConfig.DEFAULT_MASTER_PORT;
    }
}
