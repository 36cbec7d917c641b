package io.commjob.client.internal;

import io.commjob.channel.SessionLayout;
import java.util.concurrent.TimeUnit;

/** Fails the channel if the sidecar's heartbeat stops. For one thread at a time. */
final class HeartbeatMonitor {
    /** A longer gap between checks means that this process was paused, so it is not counted against the sidecar. */
    private static final long MAX_GAP_NS = TimeUnit.MILLISECONDS.toNanos(500);

    private final ClientChannel channel;
    private final int timeoutMs;
    private long heartbeat;
    private long checkedNs = System.nanoTime();
    private long unchangedNs;

    HeartbeatMonitor(ClientChannel channel) {
        this.channel = channel;
        timeoutMs = SessionLayout.readInt(channel.file, SessionLayout.HEARTBEAT_TIMEOUT_MS_AT);
    }

    void check() {
        long nowNs = System.nanoTime();
        long current = SessionLayout.readLong(channel.file, SessionLayout.HEARTBEAT_AT);
        unchangedNs = current == heartbeat ? unchangedNs + Math.min(nowNs - checkedNs, MAX_GAP_NS) : 0;
        heartbeat = current;
        checkedNs = nowNs;
        if (unchangedNs >= TimeUnit.MILLISECONDS.toNanos(timeoutMs)) {
            channel.onSidecarLost("has shown no sign of life for " + timeoutMs / 1000.0 + " s");
        }
    }
}
