package io.commjob.engine;

import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.Transport;
import io.commjob.engine.base.Job;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Reports the first broken link, and leaves the calls pending. A link also breaks when the other pod has failed for
 * another cause, so only the coordinator knows what the error should say. Its answer arrives as {@link Engine#abort}.
 */
final class LinkFailureHandler implements Transport.PeerListener {
    private final Job job;
    private final EngineListener listener;
    private final Duration abortTimeout;
    private @Nullable String reason;
    private long failedNs;

    LinkFailureHandler(Job job, EngineListener listener, Duration abortTimeout) {
        this.job = job;
        this.listener = listener;
        this.abortTimeout = abortTimeout;
    }

    @Override
    public void peerFailed(int pod, String cause) {
        if (job.abortCause == null && reason == null) {
            listener.linkFailed(pod, cause);
            reason = "The connection from " + job.describePod(job.self) + " to " + job.describePod(pod) + " broke: "
                    + cause + (cause.endsWith(".") ? "" : ".");
            failedNs = System.nanoTime();
        }
    }

    /** Aborts with the broken link as the cause if no other abort has come in time. */
    void tick(CommunicatorTable communicators) {
        if (reason != null && System.nanoTime() - failedNs >= TimeUnit.NANOSECONDS.convert(abortTimeout)) {
            communicators.abort(reason);
        }
    }
}
