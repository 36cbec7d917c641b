package io.commjob.engine;

import io.commjob.engine.api.Membership;
import java.util.List;
import java.util.stream.Collectors;

/** Where the job's ranks live, and how errors name them. */
final class Job {
    private static final int NAMED_RANKS = 8;

    final int self;
    final int size;
    private final List<Membership.Pod> pods;
    private final int[] podOfRank;

    Job(Membership membership) {
        self = membership.self();
        pods = membership.pods();
        size = pods.getLast().firstRank() + pods.getLast().ranks();
        podOfRank = new int[size];
        for (int pod = 0; pod < pods.size(); pod++) {
            for (int local = 0; local < pods.get(pod).ranks(); local++) {
                podOfRank[pods.get(pod).firstRank() + local] = pod;
            }
        }
    }

    int pods() {
        return pods.size();
    }

    int podOf(int rank) {
        return podOfRank[rank];
    }

    int firstRank(int pod) {
        return pods.get(pod).firstRank();
    }

    /** Such as "pod train-worker-2, node n3". */
    String describePod(int pod) {
        return "pod " + pods.get(pod).name() + ", node " + pods.get(pod).node();
    }

    String describe(int rank) {
        return describe(List.of(rank));
    }

    /** Such as "ranks 4, 5 (pod train-worker-2, node n3)", for ranks of one pod. */
    String describe(List<Integer> ranks) {
        return (ranks.size() == 1 ? "rank " : "ranks ")
                + ranks.stream().limit(NAMED_RANKS).map(String::valueOf).collect(Collectors.joining(", "))
                + (ranks.size() > NAMED_RANKS ? " and " + (ranks.size() - NAMED_RANKS) + " more" : "")
                + " (" + describePod(podOf(ranks.getFirst())) + ")";
    }

    static String seconds(long nanos) {
        long tenths = (nanos + 50_000_000) / 100_000_000;
        return (tenths >= 100 || tenths % 10 == 0 ? String.valueOf(tenths / 10) : tenths / 10 + "." + tenths % 10)
                + " s";
    }
}
