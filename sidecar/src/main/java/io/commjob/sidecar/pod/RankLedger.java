package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What has happened to this pod's ranks in one attempt, so that a failed rank can be told from a victim. */
final class RankLedger {
    /** An app that fails later than this after a call's error has dealt with that error. */
    static final Duration AFTERMATH = Duration.ofSeconds(30);

    /** A failed call, or with no error a session that was not closed. */
    private record Mishap(int rank, int culprit, @Nullable String error, long atNs) {}

    private final PodShape shape;
    private final PodIdentity pod;
    private final LongSupplier clockNs;
    private final Map<Integer, Mishap> mishaps = new LinkedHashMap<>();
    private final Map<Integer, String> exits = new HashMap<>();

    RankLedger(PodShape shape, PodIdentity pod, LongSupplier clockNs) {
        this.shape = shape;
        this.pod = pod;
        this.clockNs = clockNs;
    }

    /** Notes a call that failed for want of the culprit, or of no one if that is negative. Returns whether it is news. */
    boolean callFailed(int rank, int culprit, String error) {
        return note(new Mishap(rank, culprit, Text.clip(error, Cause.MAX_MESSAGE_CHARS), clockNs.getAsLong()));
    }

    void sessionLost(int rank) {
        note(new Mishap(rank, -1, null, clockNs.getAsLong()));
    }

    /** Only a rank's first mishap tells anything; the rest follow from it. */
    private boolean note(Mishap mishap) {
        mishaps.values().removeIf(this::isStale);
        return mishaps.putIfAbsent(mishap.rank(), mishap) == null;
    }

    private boolean isStale(Mishap mishap) {
        return clockNs.getAsLong() - mishap.atNs() > AFTERMATH.toNanos();
    }

    /** Notes an exit, and returns the ranks that ended with it. */
    List<Integer> exited(Exit exit) {
        List<Integer> ranks = ranksOf(exit);
        ranks.forEach(rank -> exits.put(rank, exit.how()));
        return ranks;
    }

    /** How a rank ended, or an empty text. */
    String exitOf(int rank) {
        return exits.getOrDefault(rank, "");
    }

    Fault faultOf(Exit exit) {
        List<Integer> ranks = ranksOf(exit);
        Mishap first = mishaps.values().stream()
                .filter(mishap -> ranks.contains(mishap.rank()) && !isStale(mishap))
                .findFirst()
                .orElse(null);
        Integer rank = ranks.size() == 1 ? ranks.getFirst() : first == null ? null : (Integer) first.rank();
        String who = ranks.size() == 1
                ? MessageFormat.rank(ranks.getFirst(), pod.name(), pod.node())
                : "the command of " + MessageFormat.pod(pod.name(), pod.node(), shape.firstRank(), shape.ranks());
        String lead = ranks.size() > 1 && first != null && first.error() == null
                ? "; rank " + first.rank() + " was the first to go"
                : "";
        Cause cause = new Cause(
                Cause.Kind.RANK_FAILED,
                who + " " + exit.how() + lead,
                shape.index(),
                pod.name(),
                rank,
                exit.shellCode(),
                exit.signal(),
                exit.stderr());
        return first == null
                ? new Fault(cause, null, null)
                : new Fault(cause, first.culprit() < 0 ? null : first.culprit(), first.error());
    }

    private List<Integer> ranksOf(Exit exit) {
        return exit.process() == Exit.WHOLE_POD
                ? IntStream.range(0, shape.ranks())
                        .mapToObj(i -> shape.firstRank() + i)
                        .toList()
                : List.of(shape.firstRank() + Math.min(exit.process(), shape.ranks() - 1));
    }
}
