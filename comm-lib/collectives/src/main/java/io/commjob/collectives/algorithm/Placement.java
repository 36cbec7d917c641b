package io.commjob.collectives.algorithm;

import java.util.HashMap;
import java.util.Map;

/**
 * Maps a communicator's ranks to pods. Both are numbered from 0 within the communicator, the pods in the order of their
 * lowest rank. A pod's ranks are its members, numbered in rank order.
 */
public final class Placement {
    private final int[] podOfRank;
    private final int[] memberOfRank;
    private final int[] ranksByPod;
    private final int[] firstOfPod;
    private final int[] jobPods;
    private final Map<Integer, Integer> podOfJobPod = new HashMap<>();
    private final int maxMembers;
    private final boolean contiguous;

    /** Takes, for each rank of the communicator, its pod's number in the whole job. */
    public Placement(int[] jobPodOfRank) {
        int ranks = jobPodOfRank.length;
        podOfRank = new int[ranks];
        memberOfRank = new int[ranks];
        int[] members = new int[ranks];
        int max = 0;
        boolean ascending = true;
        for (int rank = 0; rank < ranks; rank++) {
            int pod = podOfJobPod.computeIfAbsent(jobPodOfRank[rank], _ -> podOfJobPod.size());
            podOfRank[rank] = pod;
            memberOfRank[rank] = members[pod]++;
            max = Math.max(max, members[pod]);
            ascending &= rank == 0 || pod >= podOfRank[rank - 1];
        }
        maxMembers = max;
        contiguous = ascending;

        jobPods = new int[podOfJobPod.size()];
        firstOfPod = new int[jobPods.length + 1];
        for (int pod = 0; pod < jobPods.length; pod++) {
            firstOfPod[pod + 1] = firstOfPod[pod] + members[pod];
        }
        ranksByPod = new int[ranks];
        for (int rank = 0; rank < ranks; rank++) {
            ranksByPod[firstOfPod[podOfRank[rank]] + memberOfRank[rank]] = rank;
            jobPods[podOfRank[rank]] = jobPodOfRank[rank];
        }
    }

    public int ranks() {
        return podOfRank.length;
    }

    public int pods() {
        return jobPods.length;
    }

    public int podOf(int rank) {
        return podOfRank[rank];
    }

    /** The rank's index among the members of its pod. */
    public int memberOf(int rank) {
        return memberOfRank[rank];
    }

    public int members(int pod) {
        return firstOfPod[pod + 1] - firstOfPod[pod];
    }

    /** How many ranks the pods below this one hold; {@code pods()} gives all of them. */
    public int ranksBefore(int pod) {
        return firstOfPod[pod];
    }

    public int rank(int pod, int member) {
        return ranksByPod[firstOfPod[pod] + member];
    }

    /** The rank at a position in the list of pod 0's members, then pod 1's, and so on. */
    public int rankInPodOrder(int position) {
        return ranksByPod[position];
    }

    public int maxMembers() {
        return maxMembers;
    }

    /** Whether every pod holds consecutive ranks. */
    public boolean isContiguous() {
        return contiguous;
    }

    public int jobPod(int pod) {
        return jobPods[pod];
    }

    /** The communicator's number for a pod of the job, or -1 if it holds no member. */
    public int podOfJobPod(int jobPod) {
        return podOfJobPod.getOrDefault(jobPod, -1);
    }
}
