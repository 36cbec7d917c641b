package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.MessageFormat;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Tells the first fault from the cascade after it. The order of arrival is not enough: a victim's exit, or a broken
 * data connection, can be reported before the death that caused it. Such a fault is held for {@link #PATIENCE}.
 */
final class FirstCause {
    static final Duration PATIENCE = Duration.ofMillis(500);

    /** Added when the blame falls on a rank whose exit is not known: on a busy node its launcher may be late. */
    static final Duration PATIENCE_FOR_AN_EXIT = Duration.ofSeconds(2);

    private final List<Peer> peers;
    private final Map<Integer, Fault> heldByRank = new HashMap<>();
    private final Set<Integer> blamed = new HashSet<>();
    private @Nullable Fault firstHeld;

    FirstCause(List<Peer> peers) {
        this.peers = peers;
    }

    /** Returns the cause if this fault settles it. Otherwise the caller asks {@link #settle} when patience is over. */
    Optional<Cause> offer(Fault fault) {
        Cause cause = fault.cause();
        if (explainsItself(fault)) {
            return Optional.of(cause);
        }
        if (firstHeld == null) {
            firstHeld = fault;
        }
        if (cause.rank() != null) {
            heldByRank.putIfAbsent(cause.rank(), fault);
        }
        if (fault.blamedRank() != null) {
            blamed.add(fault.blamedRank());
        }
        return Optional.empty();
    }

    private boolean explainsItself(Fault fault) {
        Cause cause = fault.cause();
        return switch (cause.kind()) {
            case LINK_FAILED -> false;
            case RANK_FAILED ->
                fault.callError() == null
                        && (firstHeld == null || cause.signal() != null || blamed.contains(cause.rank()));
            default -> true;
        };
    }

    boolean isHolding() {
        return firstHeld != null;
    }

    /**
     * The best explanation of the faults that are held.
     *
     * @param behind maps a rank that was itself stalled to the rank that held it up, and any other to itself
     */
    Cause settle(IntUnaryOperator behind) {
        Fault fault = Objects.requireNonNull(firstHeld);
        Set<Integer> visited = new HashSet<>();
        while (fault.blamedRank() != null) {
            int culprit = behind.applyAsInt(fault.blamedRank());
            Fault culprits = heldByRank.get(culprit);
            if (culprits == null) {
                return missing(culprit, fault);
            }
            if (!visited.add(culprit)) {
                return withCallError(firstHeld); // they waited for each other
            }
            fault = culprits;
        }
        return withCallError(fault);
    }

    private Cause missing(int rank, Fault victim) {
        for (int pod = 0; pod < peers.size(); pod++) {
            Peer peer = peers.get(pod);
            if (rank >= peer.firstRank() && rank < peer.firstRank() + peer.ranks()) {
                String message = MessageFormat.rank(rank, peer.name(), peer.node()) + " left others waiting: "
                        + victim.callError();
                return new Cause(Kind.RANK_MISSING, message, pod, peer.name(), rank, null, null, "");
            }
        }
        return withCallError(victim);
    }

    private static Cause withCallError(Fault fault) {
        Cause cause = fault.cause();
        return fault.callError() == null
                ? cause
                : new Cause(
                        cause.kind(),
                        cause.message() + " after a call failed: " + fault.callError(),
                        cause.pod(),
                        cause.podName(),
                        cause.rank(),
                        cause.exitCode(),
                        cause.signal(),
                        cause.stderr());
    }
}
