package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.Transport;
import io.commjob.engine.memory.NativePool;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the state machines of one engine share. */
final class Parts {
    /** A peer also hangs up when the attempt has ended for another cause, which the coordinator is about to name. */
    private static final long BROKEN_LINK_PATIENCE_NS = TimeUnit.MILLISECONDS.toNanos(300);

    final EngineConfig config;
    final Job job;
    final List<LocalRank> ranks;
    final AlgorithmTable algorithms;
    final EngineListener listener;
    final NativePool memory;
    final Links links;
    final Scheduler scheduler;
    final Contexts contexts;
    final PointToPoint pointToPoint;
    final Transfers transfers = new Transfers(this);
    final Pool<AccessRun> accesses = new Pool<>(64, () -> new AccessRun(this));
    final Statistics statistics = new Statistics();
    final Pool<Call> calls = new Pool<>(1024, () -> new Call(this));

    /** Read once for each turn of the loop. */
    long nowNs = System.nanoTime();

    /** Set once the attempt has ended. */
    @Nullable
    Failure aborted;

    private @Nullable String brokenLink;
    private long brokeNs;

    Parts(
            EngineConfig config,
            Membership membership,
            List<LocalRank> ranks,
            AlgorithmTable algorithms,
            Transport transport,
            NativePool memory,
            EngineListener listener) {
        this.config = config;
        this.ranks = ranks;
        this.algorithms = algorithms;
        this.memory = memory;
        this.listener = listener;
        job = new Job(membership);
        contexts = new Contexts(this);
        links = new Links(transport, memory, membership, contexts::onFrame, this::linkBroke);
        scheduler = new Scheduler(this);
        pointToPoint = new PointToPoint(this);
    }

    LocalRank local(int jobRank) {
        return ranks.get(jobRank - config.firstRank());
    }

    void abort(String reason) {
        if (aborted == null) {
            aborted = new Failure(Errors.ABORTED, reason);
            contexts.failAll(aborted);
        }
    }

    void linkBroke(int pod, String cause) {
        if (aborted == null && brokenLink == null) {
            String reason = "The connection from " + job.describePod(job.self) + " to " + job.describePod(pod)
                    + " broke: " + cause;
            listener.linkFailed(pod, cause);
            brokenLink = reason.endsWith(".") ? reason : reason + ".";
            brokeNs = System.nanoTime();
        }
    }

    /** Aborts once a broken link has waited long enough for a better reason, and returns whether one still waits. */
    boolean watchBrokenLink() {
        if (brokenLink != null && nowNs - brokeNs >= BROKEN_LINK_PATIENCE_NS) {
            abort(brokenLink);
        }
        return brokenLink != null && aborted == null;
    }
}
