package io.commjob.engine.base;

import io.commjob.channel.Errors;
import io.commjob.engine.api.Membership;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The job in this attempt: which pod has which ranks, how errors name them, and whether the attempt was aborted. */
public final class Job {
    private static final int MAX_NAMED_RANKS = 8;

    /** This pod's number. */
    public final int self;

    /** The number of ranks. */
    public final int size;

    /** Set once the attempt is aborted. Every call then fails with it. */
    public @Nullable Failure abortCause;

    private final List<Membership.Pod> pods;
    private final int[] podOfRank;

    public Job(Membership membership) {
        self = membership.self();
        pods = membership.pods();
        size = pods.getLast().firstRank() + pods.getLast().ranks();
        podOfRank = new int[size];
        for (int pod = 0; pod < pods.size(); pod++) {
            int first = pods.get(pod).firstRank();
            Arrays.fill(podOfRank, first, first + pods.get(pod).ranks(), pod);
        }
    }

    public int pods() {
        return pods.size();
    }

    /** How many of the job's pods share this pod's node, this one included. */
    public int podsOnNode() {
        return (int) pods.stream()
                .filter(pod -> pod.node().equals(pods.get(self).node()))
                .count();
    }

    public int localRanks() {
        return pods.get(self).ranks();
    }

    public int podOf(int rank) {
        return podOfRank[rank];
    }

    /** The position in this pod of one of its ranks. */
    public int localIndex(int rank) {
        return rank - pods.get(self).firstRank();
    }

    /** Such as "pod train-worker-2, node n3". */
    public String describePod(int pod) {
        return "pod " + pods.get(pod).name() + ", node " + pods.get(pod).node();
    }

    public String describe(int rank) {
        return describe(List.of(rank));
    }

    /** Such as "ranks 4, 5 (pod train-worker-2, node n3)", for ranks of one pod. */
    public String describe(List<Integer> ranks) {
        return (ranks.size() == 1 ? "rank " : "ranks ")
                + ranks.stream().limit(MAX_NAMED_RANKS).map(String::valueOf).collect(Collectors.joining(", "))
                + (ranks.size() > MAX_NAMED_RANKS ? " and " + (ranks.size() - MAX_NAMED_RANKS) + " more" : "")
                + " (" + describePod(podOf(ranks.getFirst())) + ")";
    }

    /** The failure for calls that need a rank which is gone. {@code how} completes "Rank 3 ...". */
    public Failure peerGone(int rank, String how) {
        return new Failure(Errors.PEER_GONE, "Rank " + rank + " (" + describePod(podOf(rank)) + ") " + how + ".", rank);
    }
}
