package io.commjob.lifecycle.plan;

import io.commjob.crds.CommJobStatus;

/**
 * The role and index of one of a job's pods.
 *
 * @param index its index in the whole job. Unless the job is flexible, pod 0 holds the coordinator.
 */
public record PodPlan(String job, RolePlan role, int index) {
    public int indexInRole() {
        return index - role.firstPod();
    }

    public int firstRank() {
        return role.firstRank() + indexInRole() * role.ranksPerPod();
    }

    /** The host name, which a pod shares with its replacements. */
    public String hostName() {
        return job + "-" + role.name() + "-" + indexInRole();
    }

    /**
     * The pod's name if it is created for this attempt. It is deterministic, so creating the pod twice is harmless. It
     * differs between attempts, because a pod on a lost node keeps its name while it is Terminating.
     */
    public String name(int attempt) {
        return attempt == 0 ? hostName() : hostName() + "-a" + attempt;
    }

    /** The name of a pod that is created now. A flexible job may replace a pod without beginning an attempt. */
    public String name(CommJobStatus status) {
        int replacements = status.membership() == null ? 0 : status.membership().replacements();
        return name(status.attempt(), replacements);
    }

    public String name(int attempt, int replacements) {
        return name(attempt) + (replacements == 0 ? "" : "-r" + replacements);
    }
}
