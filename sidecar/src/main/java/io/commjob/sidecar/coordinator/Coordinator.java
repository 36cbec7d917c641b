package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.settings.Relay;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.JobReport;
import io.commjob.sidecar.rendezvous.ControlConnection;
import io.commjob.sidecar.rendezvous.ControlListener;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.StatusPublisher;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Owns the control port, and coordinates each attempt in which this is pod 0. */
public final class Coordinator implements AutoCloseable {
    private final SidecarSettings settings;
    private final StatusPublisher publisher;
    private final ControlLoop loop = new ControlLoop("coordinator");
    private final ControlListener listener;
    private volatile @Nullable AttemptCoordinator current;

    public Coordinator(SidecarSettings settings, InetSocketAddress address, JobSecret secret, StatusPublisher publisher)
            throws IOException {
        this.settings = settings;
        this.publisher = publisher;
        this.listener = new ControlListener(address, secret, loop, this::join);
    }

    public int port() {
        return listener.port();
    }

    public long rejectedConnections() {
        return listener.rejected();
    }

    /** Closes any earlier attempt. {@code beforeRoster} runs when all pods have joined, before any can start a rank. */
    public void begin(SidecarSettings ofAttempt, int attempt, Runnable beforeRoster) {
        loop.execute(() -> replace(new AttemptCoordinator(ofAttempt, attempt, loop, publisher, beforeRoster)));
    }

    /** Another pod coordinates the next attempt. */
    public void standDown() {
        loop.execute(() -> replace(null));
    }

    /** Call it before {@link #begin}, which closes the connections. */
    public void relay(Relay relay) {
        loop.execute(() -> {
            if (current != null) {
                current.relay(relay);
            }
        });
    }

    /** What the ranks of all pods are doing, each with up to {@code recentCalls} calls. */
    public CompletableFuture<JobReport> report(int recentCalls, @Nullable Depth depth) {
        CompletableFuture<ReportCollector.Result> result = new CompletableFuture<>();
        loop.execute(() -> {
            if (current == null) {
                result.complete(ReportCollector.Result.NONE);
            } else {
                current.collectReports(recentCalls, depth, result::complete);
            }
        });
        return result.thenApply(this::reportOf);
    }

    /** The same from the moment at which the attempt failed, if it has. */
    public CompletableFuture<Optional<JobReport>> failureReport() {
        CompletableFuture<Optional<JobReport>> none = CompletableFuture.completedFuture(Optional.empty());
        return none.thenComposeAsync(
                _ -> current == null || current.atFailure == null
                        ? none
                        : current.atFailure.thenApply(collected -> Optional.of(reportOf(collected))),
                loop);
    }

    public boolean anyPodSuspect() {
        AttemptCoordinator now = current;
        return now != null && now.anyPodSuspect;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        loop.execute(() -> {
            replace(null);
            loop.close();
        });
    }

    private void replace(@Nullable AttemptCoordinator next) {
        if (current != null) {
            current.close();
        }
        current = next;
    }

    private JobReport reportOf(ReportCollector.Result result) {
        return new JobReport(
                settings.jobName(),
                publisher.current(),
                result.pods(),
                result.silent(),
                result.stacks().isEmpty() ? null : result.stacks());
    }

    private void join(ControlConnection connection, Message.Join join) {
        if (current != null && current.attempt == join.attempt()) {
            current.join(connection, join);
        } else {
            connection.closeWith(new Message.Refused("the coordinator is not running attempt " + join.attempt()));
        }
    }
}
