package io.commjob.controller.watch;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.control.status.FailureRecord;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.ControlException;
import io.commjob.lifecycle.Report;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Long-polls the coordinator for one attempt's status, on its own threads. It also polls a backup pod, whose status is
 * used only when it reports a failure and the coordinator does not answer.
 */
public final class AttemptWatch implements AutoCloseable {
    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration LONG_POLL_TIMEOUT = HttpApi.LONG_POLL.plusSeconds(5);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration NODE_PROBE_TIMEOUT = Duration.ofMillis(1500);
    private static final Duration RETRY_DELAY = Duration.ofMillis(500);
    /** Limits how often a large rendezvous, or a sidecar that answers at once, makes us write the job's status. */
    private static final Duration MIN_POLL_INTERVAL = Duration.ofMillis(200);

    record Target(
            String jobUid,
            int attempt,
            String coordinatorPod,
            String token,
            InetSocketAddress coordinator,
            @Nullable InetSocketAddress backup,
            Map<String, InetSocketAddress> podsByName) {}

    private final HttpClient http;
    private final Target target;
    private final Runnable onChange;
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean polled;
    private volatile byte @Nullable [] failureRecord;
    private volatile @Nullable Report report;

    AttemptWatch(HttpClient http, Target target, Runnable onChange) {
        this.http = http;
        this.target = target;
        this.onChange = onChange;
    }

    void start() {
        threads.add(Thread.startVirtualThread(() -> untilInterrupted(this::pollCoordinator)));
        InetSocketAddress backup = target.backup();
        if (backup != null) {
            threads.add(Thread.startVirtualThread(() -> untilInterrupted(() -> pollBackup(backup))));
        }
    }

    Target target() {
        return target;
    }

    /** Whether the first poll has been answered or has failed. */
    public boolean hasPolled() {
        return polled;
    }

    public @Nullable Report report() {
        return report;
    }

    /** It is fetched before the failure is reported, since the pods may end soon after that. */
    public Optional<byte[]> failureRecord() {
        return Optional.ofNullable(failureRecord);
    }

    @Override
    public void close() {
        threads.forEach(Thread::interrupt);
    }

    private void pollCoordinator() throws InterruptedException {
        long revision = -1;
        Instant lastAnswer = Instant.now();
        while (!ended()) {
            try {
                AttemptStatus status = poll(target.coordinator(), revision);
                revision = status.revision();
                lastAnswer = Instant.now();
                if (status.attempt() == target.attempt() && status.state() == AttemptStatus.State.FAILED) {
                    fetchFailureRecord();
                }
                publish(
                        status.attempt() == target.attempt()
                                ? withNodeState(Report.of(status, lastAnswer))
                                : Report.of(target.attempt(), Report.State.JOINING, lastAnswer, ""));
                Thread.sleep(MIN_POLL_INTERVAL);
            } catch (IOException e) {
                revision = -1;
                Instant now = Instant.now();
                boolean silent = now.isAfter(lastAnswer.plus(SILENCE_TIMEOUT));
                String detail = "the operator cannot reach port %d of pod %s, so the attempt's state is unknown"
                        .formatted(target.coordinator().getPort(), target.coordinatorPod());
                publish(silent ? Report.of(target.attempt(), Report.State.SILENT, now, detail) : report);
                Thread.sleep(silent ? REQUEST_TIMEOUT : RETRY_DELAY);
            }
        }
    }

    private void pollBackup(InetSocketAddress backup) throws InterruptedException {
        long revision = -1;
        while (!ended()) {
            try {
                AttemptStatus status = poll(backup, revision);
                revision = status.revision();
                if (status.attempt() == target.attempt()
                        && status.state() == AttemptStatus.State.FAILED
                        && !coordinatorAnswers()) {
                    publish(withNodeState(Report.of(status, Instant.now())));
                }
                Thread.sleep(MIN_POLL_INTERVAL);
            } catch (IOException e) {
                revision = -1;
                Thread.sleep(REQUEST_TIMEOUT);
            }
        }
    }

    /** Kubernetes takes most of a minute to notice a dead node. A live one accepts or refuses a connection, even for a frozen sidecar. */
    private Report withNodeState(Report next) {
        Cause cause = next.cause();
        InetSocketAddress blamed =
                cause != null && (cause.kind() == Cause.Kind.POD_UNREACHABLE || cause.kind() == Cause.Kind.LINK_FAILED)
                        ? target.podsByName().get(cause.podName())
                        : null;
        if (blamed == null) {
            return next;
        }
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(blamed.getHostString(), blamed.getPort()), (int)
                    NODE_PROBE_TIMEOUT.toMillis());
            return next;
        } catch (SocketTimeoutException | NoRouteToHostException silent) {
            return next.withSilentNode();
        } catch (IOException refused) {
            return next;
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

    private void publish(@Nullable Report next) {
        synchronized (this) {
            Report last = report;
            boolean unchanged = next == null
                    || (last != null && next.receivedAt(last.received()).equals(last));
            if (ended() || (polled && unchanged)) {
                return;
            }
            report = next;
            polled = true;
        }
        onChange.run();
    }

    private void fetchFailureRecord() throws InterruptedException {
        try {
            HttpRequest.Builder request =
                    request(target.coordinator(), HttpApi.FAILURE).header(HttpApi.TOKEN_HEADER, target.token());
            failureRecord = send(request, REQUEST_TIMEOUT, FailureRecord.MAX_BYTES);
        } catch (IOException | IllegalArgumentException none) {
            // An older sidecar keeps none, and neither does one whose attempt was told to stop.
        }
    }

    private AttemptStatus poll(InetSocketAddress pod, long revision) throws IOException, InterruptedException {
        HttpRequest.Builder request = request(pod, HttpApi.statusAfter(revision))
                .header(ApiVersion.HEADER, String.valueOf(ApiVersion.CURRENT));
        try {
            AttemptStatus status = AttemptStatus.parse(
                    send(request, revision < 0 ? REQUEST_TIMEOUT : LONG_POLL_TIMEOUT, AttemptStatus.MAX_BYTES));
            if (!target.jobUid().equals(status.job())) {
                throw new IOException("the address now belongs to another job's pod");
            }
            return status;
        } catch (ControlException e) {
            throw new IOException(e);
        }
    }

    private static HttpRequest.Builder request(InetSocketAddress pod, String path) {
        String host = pod.getHostString().contains(":") ? "[" + pod.getHostString() + "]" : pod.getHostString();
        return HttpRequest.newBuilder(URI.create("http://" + host + ":" + pod.getPort() + path));
    }

    private byte[] send(HttpRequest.Builder request, Duration timeout, int maxBytes)
            throws IOException, InterruptedException {
        // HttpRequest's own timeout would not cover a slow response body.
        CompletableFuture<HttpResponse<byte[]>> pending = http.sendAsync(
                request.build(), HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofByteArray(), maxBytes));
        try {
            HttpResponse<byte[]> response = pending.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
            if (response.statusCode() != HttpURLConnection.HTTP_OK) {
                throw new IOException("the sidecar answered " + response.statusCode());
            }
            return response.body();
        } catch (ExecutionException | TimeoutException e) {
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
