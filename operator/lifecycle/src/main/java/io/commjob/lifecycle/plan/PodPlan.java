package io.commjob.lifecycle.plan;

/**
 * One pod's place in a job.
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

    /** The same for a pod and for its replacements. */
    public String hostName() {
        return job + "-" + role.name() + "-" + indexInRole();
    }

    /**
     * The name of the pod if it is created for this attempt. It depends on nothing else, so creating it twice is
     * harmless, and it is new in each attempt, because a pod on a vanished node keeps its name while Terminating.
     */
    public String name(int attempt) {
        return attempt == 0 ? hostName() : hostName() + "-a" + attempt;
    }
}
