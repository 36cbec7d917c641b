package io.commjob.client;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** An immutable, ordered set of the job's ranks. A member's rank in the group is its position. */
public final class Group {
    private final int[] jobRanks;

    Group(int[] jobRanks) {
        this.jobRanks = jobRanks;
    }

    public int size() {
        return jobRanks.length;
    }

    /** The job's rank for a rank of this group. */
    public int jobRank(int rank) {
        if (rank < 0 || rank >= jobRanks.length) {
            throw CommJobException.invalid("Rank " + rank + " is out of range for a group of " + size() + ".");
        }
        return jobRanks[rank];
    }

    /** This group's rank for a rank of the job, or -1 if it is not a member. */
    public int rankOf(int jobRank) {
        for (int rank = 0; rank < jobRanks.length; rank++) {
            if (jobRanks[rank] == jobRank) {
                return rank;
            }
        }
        return -1;
    }

    public boolean contains(int jobRank) {
        return rankOf(jobRank) >= 0;
    }

    /** The members' ranks in the job, in the group's order. */
    public int[] jobRanks() {
        return jobRanks.clone();
    }

    /** This group's members, then the other's members that this one lacks. */
    public Group union(Group other) {
        return new Group(IntStream.concat(Arrays.stream(jobRanks), Arrays.stream(other.difference(this).jobRanks))
                .toArray());
    }

    /** The members that the other has too, in this group's order. */
    public Group intersection(Group other) {
        return new Group(Arrays.stream(jobRanks).filter(other.members()::get).toArray());
    }

    /** The members that the other lacks, in this group's order. */
    public Group difference(Group other) {
        BitSet others = other.members();
        return new Group(
                Arrays.stream(jobRanks).filter(rank -> !others.get(rank)).toArray());
    }

    /** The members with these ranks in this group, in the order given. */
    public Group include(int... ranks) {
        Group included = new Group(Arrays.stream(ranks).map(this::jobRank).toArray());
        if (included.members().cardinality() != ranks.length) {
            throw CommJobException.invalid("A rank is named twice in " + Arrays.toString(ranks) + ".");
        }
        return included;
    }

    /** The members other than those with these ranks in this group. */
    public Group exclude(int... ranks) {
        return difference(include(ranks));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Group group && Arrays.equals(jobRanks, group.jobRanks);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(jobRanks);
    }

    @Override
    public String toString() {
        return Arrays.toString(jobRanks);
    }

    private BitSet members() {
        BitSet members = new BitSet();
        Arrays.stream(jobRanks).forEach(members::set);
        return members;
    }
}
