package io.commjob.lifecycle.plan;

/**
 * The role and index of one of a job's pods.
 *
 * @param index its index in the whole job; pod 0 holds the coordinator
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
}
