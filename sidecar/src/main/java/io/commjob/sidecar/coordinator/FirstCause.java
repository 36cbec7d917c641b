package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.protocol.Message.FaultQuery;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.MessageFormat;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Separates the first fault from the cascade after it. Arrival order is not enough: a victim's exit, or a broken link,
 * can be reported before the death that caused it. Such faults stay pending until the pod they point to has been asked.
 */
final class FirstCause {
    /** A likely cause. If it has a query, the pod that it blames must confirm it. */
    record Candidate(Cause cause, @Nullable FaultQuery query) {}

    private final Supplier<List<Peer>> roster;
    private final IntUnaryOperator blockerOf;
    private final Map<Integer, Fault> pendingByRank = new HashMap<>();
    private @Nullable Fault firstPending;

    /** {@code blockerOf} maps a stalled rank to the rank that blocks it, and any other rank to itself. */
    FirstCause(Supplier<List<Peer>> roster, IntUnaryOperator blockerOf) {
        this.roster = roster;
        this.blockerOf = blockerOf;
    }

    /** Returns the cause if no other fault can have led to this one. Otherwise the fault becomes pending. */
    Optional<Cause> offer(Fault fault) {
        Cause cause = fault.cause();
        if (isRootCause(fault)) {
            return Optional.of(cause);
        }
        if (firstPending == null) {
            firstPending = fault;
        }
        if (cause.rank() != null) {
            pendingByRank.putIfAbsent(cause.rank(), fault);
        }
        return Optional.empty();
    }

    /** While faults are pending, a rank that fails is taken for a bystander unless it was killed or is blamed. */
    private boolean isRootCause(Fault fault) {
        Cause cause = fault.cause();
        boolean blamed = cause.rank() != null
                && pendingByRank.values().stream().map(Fault::blamedRank).anyMatch(cause.rank()::equals);
        return switch (cause.kind()) {
            case LINK_FAILED -> false;
            case RANK_FAILED -> fault.callError() == null && (firstPending == null || cause.signal() != null || blamed);
            default -> true;
        };
    }

    boolean hasPending() {
        return firstPending != null;
    }

    /** Follows the blame from the first pending fault as far as it leads. */
    Candidate best() {
        Fault fault = Objects.requireNonNull(firstPending);
        Set<Integer> visited = new HashSet<>();
        while (fault.blamedRank() != null) {
            int culprit = blockerOf.applyAsInt(fault.blamedRank());
            Fault next = pendingByRank.get(culprit);
            if (next == null) {
                return missing(culprit, fault);
            }
            if (!visited.add(culprit)) {
                return asReported(firstPending); // they waited for each other
            }
            fault = next;
        }
        return asReported(fault);
    }

    private Candidate missing(int rank, Fault victim) {
        List<Peer> peers = roster.get();
        for (int pod = 0; pod < peers.size(); pod++) {
            Peer peer = peers.get(pod);
            if (rank >= peer.firstRank() && rank < peer.firstRank() + peer.ranks()) {
                String message = MessageFormat.rank(rank, peer.name(), peer.node()) + " left others waiting: "
                        + victim.callError();
                Cause cause = new Cause(Kind.RANK_MISSING, message, pod, peer.name(), rank, null, null, "");
                return new Candidate(cause, new FaultQuery(rank, victim.timedOut()));
            }
        }
        return asReported(victim);
    }

    private static Candidate asReported(Fault fault) {
        Cause cause = fault.cause();
        if (fault.callError() != null) {
            cause = cause.withMessage(cause.message() + " after a call failed: " + fault.callError());
        }
        return new Candidate(cause, cause.kind() == Kind.LINK_FAILED ? FaultQuery.LIVENESS : null);
    }
}
