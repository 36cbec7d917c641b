package io.commjob.controller.watch;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.ControlException;
import io.commjob.lifecycle.Report;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Follows one attempt by long polls, on threads of its own. The coordinator speaks for the attempt. A second pod, the
 * witness, is believed only when it reports a failure and the coordinator does not answer.
 */
public final class AttemptWatch implements AutoCloseable {
    private static final Duration QUICK = Duration.ofSeconds(3);
    private static final Duration LONG = HttpApi.LONG_POLL.plusSeconds(5);
    private static final Duration SILENT_AFTER = Duration.ofSeconds(10);
    private static final Duration AFTER_ERROR = Duration.ofMillis(500);
    /** Keeps a rendezvous of many pods, or a sidecar that answers at once, from flooding the API server with statuses. */
    private static final Duration BETWEEN_POLLS = Duration.ofMillis(200);

    /** What is watched. */
    record Target(
            String jobUid,
            int attempt,
            String coordinatorPod,
            InetSocketAddress coordinator,
            @Nullable InetSocketAddress witness) {}

    private final HttpClient http;
    private final Target target;
    private final Runnable onNews;
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean asked;
    private volatile @Nullable Report report;

    AttemptWatch(HttpClient http, Target target, Runnable onNews) {
        this.http = http;
        this.target = target;
        this.onNews = onNews;
    }

    void start() {
        threads.add(Thread.startVirtualThread(() -> untilInterrupted(this::followCoordinator)));
        InetSocketAddress witness = target.witness();
        if (witness != null) {
            threads.add(Thread.startVirtualThread(() -> untilInterrupted(() -> followWitness(witness))));
        }
    }

    Target target() {
        return target;
    }

    /** Whether the first poll has been answered or has failed. */
    public boolean hasAsked() {
        return asked;
    }

    @Nullable
    public Report report() {
        return report;
    }

    @Override
    public void close() {
        threads.forEach(Thread::interrupt);
    }

    private void followCoordinator() throws InterruptedException {
        long revision = -1;
        Instant lastHeard = Instant.now();
        while (!ended()) {
            try {
                AttemptStatus status = poll(target.coordinator(), revision);
                revision = status.revision();
                lastHeard = Instant.now();
                publish(
                        status.attempt() == target.attempt()
                                ? Report.of(status, lastHeard)
                                : Report.of(target.attempt(), Report.State.JOINING, lastHeard, ""));
                Thread.sleep(BETWEEN_POLLS);
            } catch (IOException e) {
                revision = -1;
                Instant now = Instant.now();
                boolean silent = now.isAfter(lastHeard.plus(SILENT_AFTER));
                publish(
                        silent
                                ? Report.of(
                                        target.attempt(),
                                        Report.State.SILENT,
                                        now,
                                        "the operator cannot reach port "
                                                + target.coordinator().getPort() + " of pod " + target.coordinatorPod()
                                                + ", so it does not know how the attempt stands"
                                                + (e.getCause() instanceof ControlException unreadable
                                                        ? ": " + unreadable.getMessage()
                                                        : ""))
                                : report);
                Thread.sleep(silent ? QUICK : AFTER_ERROR);
            }
        }
    }

    private void followWitness(InetSocketAddress witness) throws InterruptedException {
        long revision = -1;
        while (!ended()) {
            try {
                AttemptStatus status = poll(witness, revision);
                revision = status.revision();
                if (status.attempt() == target.attempt()
                        && status.state() == AttemptStatus.State.FAILED
                        && !coordinatorAnswers()) {
                    publish(Report.of(status, Instant.now()));
                }
                Thread.sleep(BETWEEN_POLLS);
            } catch (IOException e) {
                revision = -1;
                Thread.sleep(QUICK);
            }
        }
    }

    private boolean coordinatorAnswers() throws InterruptedException {
        try {
            poll(target.coordinator(), -1);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private boolean ended() {
        Report last = report;
        return last != null && (last.state() == Report.State.SUCCEEDED || last.state() == Report.State.FAILED);
    }

    private void publish(@Nullable Report news) {
        synchronized (this) {
            Report last = report;
            if (ended()
                    || (asked
                            && (news == null
                                    || (last != null
                                            && news.receivedAt(last.received()).equals(last))))) {
                return;
            }
            report = news;
            asked = true;
        }
        onNews.run();
    }

    private AttemptStatus poll(InetSocketAddress pod, long revision) throws IOException, InterruptedException {
        String host = pod.getHostString().contains(":") ? "[" + pod.getHostString() + "]" : pod.getHostString();
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://" + host + ":" + pod.getPort() + HttpApi.statusAfter(revision)))
                .header(ApiVersion.HEADER, String.valueOf(ApiVersion.CURRENT))
                .build();
        // The request's own time-out would not cover a body that trickles.
        CompletableFuture<HttpResponse<byte[]>> pending = http.sendAsync(
                request,
                HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofByteArray(), AttemptStatus.MAX_BYTES));
        try {
            AttemptStatus status =
                    AttemptStatus.parse(pending.get((revision < 0 ? QUICK : LONG).toMillis(), TimeUnit.MILLISECONDS)
                            .body());
            if (!target.jobUid().equals(status.job())) {
                throw new IOException("the address has passed to another job");
            }
            return status;
        } catch (ExecutionException | TimeoutException | ControlException e) {
            throw new IOException(e);
        } finally {
            pending.cancel(true);
        }
    }

    private static void untilInterrupted(Loop loop) {
        try {
            loop.run();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private interface Loop {
        void run() throws InterruptedException;
    }
}
