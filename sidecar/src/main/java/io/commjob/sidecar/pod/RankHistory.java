package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import io.commjob.sidecar.launcher.ProcessExit;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What has happened to this pod's ranks in one attempt, so that a rank that failed can be told from a victim. */
final class RankHistory {
    /** An app that exits later than this after a failed call is taken to have handled the error. */
    static final Duration CASCADE_WINDOW = Duration.ofSeconds(30);

    /** A failed call or, with no error, a lost session. */
    private record Event(
            int rank,
            int culprit,
            boolean timedOut,
            @Nullable String error,
            long atNs) {}

    private final LocalPod pod;
    private final LongSupplier clockNs;
    private final Map<Integer, Event> firstEvents = new LinkedHashMap<>();
    private final Map<Integer, String> exits = new HashMap<>();

    RankHistory(LocalPod pod, LongSupplier clockNs) {
        this.pod = pod;
        this.clockNs = clockNs;
    }

    /** Returns whether this is the rank's first event. A negative culprit means that there is none. */
    boolean callFailed(int rank, int culprit, boolean timedOut, String error) {
        String clipped = Text.clip(error, Cause.MAX_MESSAGE_CHARS);
        return recentEvents().putIfAbsent(rank, new Event(rank, culprit, timedOut, clipped, clockNs.getAsLong()))
                == null;
    }

    void sessionLost(int rank) {
        recentEvents().putIfAbsent(rank, new Event(rank, -1, false, null, clockNs.getAsLong()));
    }

    /** Records an exit, and returns the ranks that ended with it. */
    List<Integer> exited(ProcessExit exit) {
        List<Integer> ranks = ranksOf(exit);
        ranks.forEach(rank -> exits.put(rank, exit.describe()));
        return ranks;
    }

    /** How a rank exited, or an empty string. */
    String exitOf(int rank) {
        return exits.getOrDefault(rank, "");
    }

    /** A rank whose call timed out waiting for that rank itself is stopped, and will not exit. */
    boolean isLikelyToExit(int rank) {
        Event event = recentEvents().get(rank);
        return event != null && event.culprit() != rank;
    }

    Fault faultOf(ProcessExit exit) {
        if (pod.settings().mpi().launchOnce()) {
            return faultOfLaunchOnce(exit);
        }
        List<Integer> ranks = ranksOf(exit);
        Event first = recentEvents().values().stream()
                .filter(event -> ranks.contains(event.rank()))
                .findFirst()
                .orElse(null);
        String name = pod.identity().name();
        Integer rank = first == null ? null : first.rank();
        String message = "the command of " + pod.describe() + " " + exit.describe();
        if (ranks.size() == 1) {
            rank = ranks.getFirst();
            message = MessageFormat.rank(rank, name, pod.identity().node()) + " " + exit.describe();
        } else if (first != null && first.error() == null) {
            message += "; rank " + rank + " ended first";
        }
        int index = pod.settings().shape().index();
        Cause cause = new Cause(
                Cause.Kind.RANK_FAILED, message, index, name, rank, exit.shellCode(), exit.signal(), exit.stderr());
        return first == null
                ? Fault.of(cause)
                : new Fault(cause, first.culprit() < 0 ? null : first.culprit(), first.timedOut(), first.error());
    }

    /** The command speaks for the ranks of all pods, so its exit blames none of this pod's. */
    private Fault faultOfLaunchOnce(ProcessExit exit) {
        int index = pod.settings().shape().index();
        String message = (index == 0 ? "the command of " : "the remote-start server of ") + pod.describe() + " "
                + exit.describe();
        return Fault.of(new Cause(
                Cause.Kind.RANK_FAILED,
                message,
                index,
                pod.identity().name(),
                null,
                exit.shellCode(),
                exit.signal(),
                exit.stderr()));
    }

    /** Only a rank's first event in the window is kept, since later ones follow from it. */
    private Map<Integer, Event> recentEvents() {
        firstEvents.values().removeIf(event -> clockNs.getAsLong() - event.atNs() > CASCADE_WINDOW.toNanos());
        return firstEvents;
    }

    private List<Integer> ranksOf(ProcessExit exit) {
        PodShape shape = pod.settings().shape();
        return exit.process() == ProcessExit.WHOLE_POD
                ? IntStream.range(shape.firstRank(), shape.firstRank() + shape.ranks())
                        .boxed()
                        .toList()
                : List.of(shape.firstRank() + Math.min(exit.process(), shape.ranks() - 1));
    }
}
