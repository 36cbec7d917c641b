package io.commjob.control.settings;

import io.commjob.control.support.ControlException;

/**
 * A pod's place in its job.
 *
 * @param index its number among all the job's pods, in the order of their ranks; pod 0 holds the coordinator
 * @param pods how many pods the job has
 */
public record PodShape(String role, int index, int pods, int firstRank, int ranks, int worldSize) {
    public PodShape {
        if (index < 0 || index >= pods || firstRank < 0 || ranks < 0 || (long) firstRank + ranks > worldSize) {
            throw new ControlException("pod %d of %d cannot hold %d ranks from rank %d in a world of %d"
                    .formatted(index, pods, ranks, firstRank, worldSize));
        }
    }

    public boolean holds(int rank) {
        return rank >= firstRank && rank < firstRank + ranks;
    }
}
