package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.support.Durations;
import io.commjob.control.support.MessageFormat;
import java.time.Duration;

/**
 * Tells when the other end of a connection has been silent for too long. Each side speaks ten times in a peer time-out
 * and gives up after nine silent turns. That is 0.7 to 0.9 of the time-out after the peer stopped.
 */
public final class Pulse {
    private static final int TURNS = 10;
    private static final int SILENT_TURNS = 9;

    private int silentTurns;

    public static Duration interval(Duration peerTimeout) {
        return Durations.divide(peerTimeout, TURNS);
    }

    /** The most that anyone waits for a silent sidecar, which leaves time to tell the ranks within the time-out. */
    public static Duration patience(Duration peerTimeout) {
        return Durations.multiply(interval(peerTimeout), SILENT_TURNS);
    }

    /** Names both ends, since silence does not tell which of the three has happened. */
    public static String explainSilence(Peer silent, Peer listener, Duration peerTimeout) {
        Duration silence = Durations.multiply(interval(peerTimeout), SILENT_TURNS - 1);
        return "%s has been silent for %s: its sidecar is frozen, its node is gone, or its link to %s is cut"
                .formatted(silent.describe(), MessageFormat.time(silence), listener.describe());
    }

    public void heard() {
        silentTurns = 0;
    }

    /** Whether the silence is long enough for the other end to have given this one up. */
    public boolean isFading() {
        return silentTurns >= SILENT_TURNS / 2;
    }

    /** Counts one turn, and returns whether the peer is to be given up. */
    public boolean lostAfterTurn() {
        return ++silentTurns >= SILENT_TURNS;
    }
}
