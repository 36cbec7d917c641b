package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import java.time.Duration;
import java.util.List;

/**
 * Detects a silent peer on a control connection. Each side sends ten heartbeats per peer timeout, and declares the other
 * lost on the ninth tick without a message. That is 0.7 to 0.9 of the timeout after the peer stopped.
 */
public final class HeartbeatMonitor {
    private static final int TICKS_PER_TIMEOUT = 10;
    private static final int MAX_MISSED = 9;

    private int missed;

    public static Duration interval(Duration peerTimeout) {
        return ticks(1, peerTimeout);
    }

    /** The longest wait for a silent sidecar. It leaves time to tell the ranks within the peer timeout. */
    public static Duration expiry(Duration peerTimeout) {
        return ticks(MAX_MISSED, peerTimeout);
    }

    /** Avoids Duration's own arithmetic, which loads BigDecimal and costs a starting JVM a fifth of a second. */
    private static Duration ticks(int count, Duration peerTimeout) {
        return Duration.ofNanos(peerTimeout.toNanos() / TICKS_PER_TIMEOUT * count);
    }

    /** A closed connection means that the sidecar died. Silence has several explanations, so both ends are named. */
    public static Cause causeOfLoss(List<Peer> roster, int lost, int observer, boolean silent, Duration peerTimeout) {
        Peer peer = roster.get(lost);
        if (!silent) {
            return Cause.ofPod(
                    Cause.Kind.SIDECAR_LOST, "the sidecar of " + peer.describe() + " died", lost, peer.name());
        }
        String silence = MessageFormat.time(ticks(MAX_MISSED - 1, peerTimeout));
        String message = "%s has been silent for %s: its sidecar is frozen, its node is gone, or its link to %s is cut"
                .formatted(peer.describe(), silence, roster.get(observer).describe());
        return Cause.ofPod(Cause.Kind.POD_UNREACHABLE, message, lost, peer.name());
    }

    public void reset() {
        missed = 0;
    }

    /** Whether the silence is so long that the other end may already have declared this one lost. */
    public boolean isSuspect() {
        return missed >= MAX_MISSED / 2;
    }

    /** Counts one tick, and returns whether the peer is now lost. */
    public boolean expiresOnTick() {
        return ++missed >= MAX_MISSED;
    }
}
