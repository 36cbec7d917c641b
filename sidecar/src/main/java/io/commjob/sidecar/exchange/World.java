package io.commjob.sidecar.exchange;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An attempt's roster as MPI sees it: each pod is a node, and each role is an application. */
public record World(List<Peer> pods) {
    public int size() {
        return pods.getLast().firstRank() + pods.getLast().ranks();
    }

    /** In the order of their ranks. A role's index here is its MPI_APPNUM. */
    public List<String> roles() {
        return pods.stream().map(Peer::role).distinct().toList();
    }

    public String allRanks() {
        return RankSet.range(0, size());
    }

    public String describe(int rank) {
        Peer pod = pods.get(podOf(rank));
        return MessageFormat.rank(rank, pod.name(), pod.node());
    }

    /** A fault of one rank, with no exit. */
    public Cause cause(Cause.Kind kind, int rank, String problem) {
        return cause(kind, rank, problem, null, null, "");
    }

    public Cause cause(
            Cause.Kind kind,
            int rank,
            String problem,
            @Nullable Integer exitCode,
            @Nullable String signal,
            String stderr) {
        int pod = podOf(rank);
        return new Cause(
                kind, describe(rank) + " " + problem, pod, pods.get(pod).name(), rank, exitCode, signal, stderr);
    }

    private int podOf(int rank) {
        int index = 0;
        while (rank >= pods.get(index).firstRank() + pods.get(index).ranks()) {
            index++;
        }
        return index;
    }
}
