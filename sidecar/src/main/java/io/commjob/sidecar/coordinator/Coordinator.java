package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.JobReport;
import io.commjob.sidecar.rendezvous.Connection;
import io.commjob.sidecar.rendezvous.Door;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.Loop;
import io.commjob.sidecar.support.StatusBoard;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The extra duty of pod 0's sidecar: it keeps the control port, and coordinates one attempt after another. */
public final class Coordinator implements AutoCloseable {
    private final SidecarSettings settings;
    private final StatusBoard board;
    private final Loop loop = new Loop("coordinator");
    private final Door door;
    private volatile @Nullable Coordination current;

    public Coordinator(SidecarSettings settings, InetSocketAddress address, JobSecret secret, StatusBoard board)
            throws IOException {
        this.settings = settings;
        this.board = board;
        this.door = new Door(address, secret, loop, this::join);
    }

    public int port() {
        return door.port();
    }

    public long strangers() {
        return door.turnedAway();
    }

    /** Leaves any earlier attempt. {@code beforeRoster} runs when all pods have joined, before any can start a rank. */
    public void begin(int attempt, Runnable beforeRoster) {
        loop.execute(() -> {
            if (current != null) {
                current.close();
            }
            current = new Coordination(settings, attempt, loop, board, beforeRoster);
        });
    }

    /** What the ranks of all pods are doing, each with up to so many recent calls. */
    public CompletableFuture<JobReport> report(int recentCalls) {
        CompletableFuture<JobReport> report = new CompletableFuture<>();
        loop.execute(() -> {
            if (current == null) {
                report.complete(new JobReport(settings.jobName(), board.current(), List.of(), List.of()));
            } else {
                current.survey(
                        recentCalls,
                        result -> report.complete(
                                new JobReport(settings.jobName(), board.current(), result.pods(), result.silent())));
            }
        });
        return report;
    }

    public boolean somePodIsFading() {
        Coordination now = current;
        return now != null && now.somePodIsFading;
    }

    @Override
    public void close() throws IOException {
        door.close();
        loop.execute(() -> {
            if (current != null) {
                current.close();
            }
            loop.close();
        });
    }

    private void join(Connection connection, Message.Join join) {
        if (current != null && current.attempt() == join.attempt()) {
            current.join(connection, join);
        } else {
            connection.send(new Message.Refused("the coordinator is not running attempt " + join.attempt()));
            connection.close();
        }
    }
}
