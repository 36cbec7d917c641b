package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs in pod 0's sidecar. It owns the control port, and coordinates one attempt after another. */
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
    public void begin(int attempt, Runnable beforeRoster) {
        loop.execute(() -> {
            if (current != null) {
                current.close();
            }
            current = new AttemptCoordinator(settings, attempt, loop, publisher, beforeRoster);
        });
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
    public CompletableFuture<JobReport> report(int recentCalls) {
        CompletableFuture<JobReport> report = new CompletableFuture<>();
        Consumer<ReportCollector.Result> complete = result ->
                report.complete(new JobReport(settings.jobName(), publisher.current(), result.pods(), result.silent()));
        loop.execute(() -> {
            if (current == null) {
                complete.accept(new ReportCollector.Result(List.of(), List.of()));
            } else {
                current.collectReports(recentCalls, complete);
            }
        });
        return report;
    }

    public boolean anyPodSuspect() {
        AttemptCoordinator now = current;
        return now != null && now.anyPodSuspect;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        loop.execute(() -> {
            if (current != null) {
                current.close();
            }
            loop.close();
        });
    }

    private void join(ControlConnection connection, Message.Join join) {
        if (current != null && current.attempt == join.attempt()) {
            current.join(connection, join);
        } else {
            connection.closeWith(new Message.Refused("the coordinator is not running attempt " + join.attempt()));
        }
    }
}
