package io.commjob.sidecar.pod;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.LauncherEvent;
import io.commjob.sidecar.rendezvous.HeartbeatMonitor;
import java.time.Duration;

/** Tells whether the launcher is there and answers. It counts ticks, so that a pause of the sidecar blames no one. */
final class LauncherMonitor {
    /** For a launcher to start on a busy node, or to notice that it has lost its sidecar. */
    private static final Duration CONNECT_MARGIN = Duration.ofSeconds(3);

    private final Launcher launcher;
    private final SidecarSettings.Timeouts timeouts;
    private final HeartbeatMonitor silence = new HeartbeatMonitor();
    private boolean connected;
    private boolean frozen;
    private long absentMs;

    LauncherMonitor(Launcher launcher, SidecarSettings.Timeouts timeouts) {
        this.launcher = launcher;
        this.timeouts = timeouts;
    }

    boolean isFrozen() {
        return frozen;
    }

    void onEvent(LauncherEvent event) {
        silence.reset();
        if (event == LauncherEvent.State.READY) {
            connected = true;
            frozen = false;
            absentMs = 0;
        } else if (event == LauncherEvent.State.DISCONNECTED) {
            connected = false;
        }
    }

    /**
     * Returns true if the launcher has become frozen with this tick.
     *
     * @param awaited whether an attempt is waiting for it
     * @param hadRanks whether it may still be stopping the ranks of a sidecar that died
     */
    boolean tick(boolean awaited, boolean hadRanks) {
        if (frozen) {
            return false;
        }
        if (connected) {
            launcher.ping();
            frozen = silence.expiresOnTick();
        } else if (awaited) {
            absentMs += HeartbeatMonitor.interval(timeouts.peer()).toMillis();
            frozen = absentMs
                    > timeouts.peer()
                            .plus(CONNECT_MARGIN)
                            .plus(hadRanks ? timeouts.grace() : Duration.ZERO)
                            .toMillis();
        }
        return frozen;
    }
}
