package io.commjob.client;

import io.commjob.channel.SessionLayout;
import io.commjob.client.CommJobException.Reason;
import java.util.concurrent.TimeUnit;

/** Tells a frozen sidecar by its heartbeat. For one thread at a time. */
final class Pulse {
    /** A longer gap between two looks means that this process stood still, which proves nothing about the other. */
    private static final long LONGEST_GAP_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private final Attachment attachment;
    private final int limitMs;
    private long beat;
    private long lookedNs = System.nanoTime();
    private long stillNs;

    Pulse(Attachment attachment) {
        this.attachment = attachment;
        limitMs = attachment.header(SessionLayout.HEARTBEAT_TIMEOUT_MS_AT);
    }

    boolean hasStopped() {
        long nowNs = System.nanoTime();
        long current = SessionLayout.readLong(attachment.file, SessionLayout.HEARTBEAT_AT);
        stillNs = current == beat ? stillNs + Math.min(nowNs - lookedNs, LONGEST_GAP_NS) : 0;
        beat = current;
        lookedNs = nowNs;
        return stillNs >= TimeUnit.MILLISECONDS.toNanos(limitMs);
    }

    CommJobException failure() {
        return lost(attachment, "has shown no sign of life for " + limitMs / 1000.0 + " s");
    }

    /** The sidecar's own last words are the better cause, where it left any. */
    static CommJobException lost(Attachment attachment, String how) {
        String lastWords = attachment.lastWords();
        if (!lastWords.isEmpty()) {
            return new CommJobException(Reason.ABORTED, lastWords);
        }
        int rank = attachment.header(SessionLayout.RANK_AT);
        String pod = attachment.roster.stream()
                .filter(line -> line.contains(rank))
                .map(line -> line.pod() + " on node " + line.node())
                .findFirst()
                .orElseThrow();
        return new CommJobException(Reason.NO_SIDECAR, "The sidecar of pod " + pod + " " + how + ".");
    }
}
