package io.commjob.sidecar.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.FailureRecord;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.sidecar.metrics.Metrics;
import io.commjob.sidecar.pod.Sidecar;
import io.commjob.sidecar.support.StatusPublisher;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The HTTP port. Anyone who can reach it may read all but the stacks, so costly documents are rate-limited. */
public final class HttpEndpoints {
    private static final int REPLY_TIMEOUT_S = 5;
    private static final int MAX_LONG_POLLS = 64;
    private static final int TRACED_CALLS = 1024;
    private static final String JSON = "application/json";

    @SuppressWarnings("ArrayRecordComponent") // Replies are never compared.
    private record Reply(int code, String type, byte[] body) {
        static Reply text(int code, String line) {
            return new Reply(code, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
        }
    }

    private final Sidecar sidecar;
    private final StatusPublisher publisher;
    private final RateLimitedDocument metrics;
    private final RateLimitedDocument ranks;
    private final RateLimitedDocument trace;
    private final RateLimitedDocument stacks;
    private final String token;
    private final Semaphore longPolls = new Semaphore(MAX_LONG_POLLS);
    private @Nullable Metrics meters;

    public HttpEndpoints(SidecarSettings settings, Sidecar sidecar, StatusPublisher publisher, String token) {
        this.token = token;
        this.sidecar = sidecar;
        this.publisher = publisher;
        this.metrics = new RateLimitedDocument(() -> {
            if (meters == null) {
                meters = new Metrics(settings); // lazily, to keep start-up fast
            }
            return meters.scrape(await(sidecar.sample())).getBytes(UTF_8);
        });
        this.ranks = new RateLimitedDocument(() -> Json.write(await(sidecar.report(0, null))));
        this.trace = new RateLimitedDocument(() -> Json.write(await(sidecar.report(TRACED_CALLS, null))));
        this.stacks = new RateLimitedDocument(() -> Json.write(await(sidecar.report(0, Depth.STACKS))));
    }

    /** Starts to serve, and returns the port. */
    public int serve(InetSocketAddress address) throws IOException {
        // The JDK's server takes its limits only as properties. Times are in seconds, except the tick.
        System.setProperty("sun.net.httpserver.maxReqTime", "5");
        System.setProperty("sun.net.httpserver.maxRspTime", "60");
        System.setProperty("sun.net.httpserver.clockTick", "2000");
        System.setProperty("sun.net.httpserver.timerMillis", "2000");
        System.setProperty("sun.net.httpserver.maxReqHeaderSize", "16384");
        System.setProperty("sun.net.httpserver.nodelay", "true");
        int port = listen(address);
        if (!address.getAddress().isLoopbackAddress()) {
            // kubectl port-forward, and so commjob status, arrives at the pod's loopback address.
            listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        }
        return port;
    }

    private int listen(InetSocketAddress address) throws IOException {
        HttpServer server = HttpServer.create(address, 1024);
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext("/", this::handle);
        server.start();
        return server.getAddress().getPort();
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!exchange.getRequestMethod().equals("GET")) {
                exchange.getResponseHeaders().set("Allow", "GET");
                exchange.sendResponseHeaders(405, -1);
                return;
            }
            Reply reply = answer(exchange.getRequestURI(), exchange.getRequestHeaders());
            exchange.getResponseHeaders().set("Content-Type", reply.type());
            exchange.sendResponseHeaders(reply.code(), reply.body().length);
            exchange.getResponseBody().write(reply.body());
        }
    }

    private Reply answer(URI uri, Headers headers) {
        String shown = Objects.requireNonNullElse(headers.getFirst(HttpApi.TOKEN_HEADER), "");
        boolean trusted = !token.isEmpty() && MessageDigest.isEqual(shown.getBytes(UTF_8), token.getBytes(UTF_8));
        Reply forbidden = Reply.text(403, "this needs the pod's token: use the commjob command");
        try {
            return switch (uri.getPath()) {
                case HttpApi.READY -> Reply.text(200, "ready");
                case HttpApi.RUNNING ->
                    sidecar.appMayStart() ? Reply.text(200, "running") : Reply.text(503, "waiting for the other pods");
                case HttpApi.LIVE -> Reply.text(200, await(sidecar.ping()));
                case HttpApi.STATUS ->
                    status(uri.getRawQuery(), ApiVersion.negotiate(headers.getFirst(ApiVersion.HEADER)));
                case HttpApi.METRICS -> new Reply(200, "text/plain; version=0.0.4; charset=utf-8", metrics.get());
                case HttpApi.RANKS -> new Reply(200, JSON, ranks.get());
                case HttpApi.TRACE -> new Reply(200, JSON, trace.get());
                case HttpApi.STACKS -> trusted ? new Reply(200, JSON, stacks.get()) : forbidden;
                case HttpApi.FAILURE -> trusted ? failure() : forbidden;
                default -> Reply.text(404, "not found");
            };
        } catch (ControlException e) {
            return Reply.text(400, String.valueOf(e.getMessage()));
        } catch (CompletionException | InterruptedException e) {
            return Reply.text(503, "the sidecar does not answer: " + e);
        }
    }

    private Reply failure() {
        return await(sidecar.failureReport())
                .map(report -> new Reply(200, "application/gzip", FailureRecord.write(report)))
                .orElse(Reply.text(404, "no attempt has failed while its ranks ran"));
    }

    private Reply status(@Nullable String query, int version) throws InterruptedException {
        if (query != null && !query.matches("after=-?\\d{1,18}")) {
            return Reply.text(400, "the only parameter is after=REVISION");
        }
        AttemptStatus status = publisher.current();
        if (query != null && Long.parseLong(query.substring("after=".length())) == status.revision()) {
            // When other clients use up the permits, the operator's long poll degrades to polling once a second.
            boolean admitted = longPolls.tryAcquire();
            try {
                status = publisher.awaitChange(status.revision(), admitted ? HttpApi.LONG_POLL : Duration.ofSeconds(1));
            } finally {
                longPolls.release(admitted ? 1 : 0);
            }
        }
        return new Reply(200, JSON, Json.write(status.with(version, status.revision())));
    }

    private static <T> T await(CompletableFuture<T> answer) {
        return answer.orTimeout(REPLY_TIMEOUT_S, SECONDS).join();
    }
}
