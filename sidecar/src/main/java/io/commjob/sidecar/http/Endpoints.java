package io.commjob.sidecar.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Durations;
import io.commjob.control.support.Json;
import io.commjob.sidecar.metrics.Metrics;
import io.commjob.sidecar.pod.Sidecar;
import io.commjob.sidecar.support.StatusBoard;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The HTTP port. Anyone who can reach it may read, so what costs the job anything is rationed. */
public final class Endpoints {
    private static final int ANSWER_TIMEOUT_S = 5;
    private static final int MAX_LONG_POLLS = 64;
    private static final int TRACED_CALLS = 1024;
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final String JSON = "application/json";

    @SuppressWarnings("ArrayRecordComponent") // Replies are never compared.
    private record Reply(int code, String type, byte[] body) {
        static Reply text(int code, String line) {
            return new Reply(code, TEXT, (line + "\n").getBytes(UTF_8));
        }
    }

    private final Sidecar sidecar;
    private final StatusBoard board;
    private final Rationed metrics;
    private final Rationed ranks;
    private final Rationed trace;
    private final Semaphore longPolls = new Semaphore(MAX_LONG_POLLS);

    private @Nullable Metrics meters;

    public Endpoints(SidecarSettings settings, Sidecar sidecar, StatusBoard board) {
        this.sidecar = sidecar;
        this.board = board;
        this.metrics = new Rationed(() -> {
            if (meters == null) {
                meters = new Metrics(settings); // not at start-up, which it would slow
            }
            return meters.scrape(await(sidecar.reading())).getBytes(UTF_8);
        });
        this.ranks = new Rationed(() -> Json.write(await(sidecar.report(0))));
        this.trace = new Rationed(() -> Json.write(await(sidecar.report(TRACED_CALLS))));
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
            Reply reply = answer(
                    exchange.getRequestURI(), exchange.getRequestHeaders().getFirst(ApiVersion.HEADER));
            exchange.getResponseHeaders().set("Content-Type", reply.type());
            exchange.sendResponseHeaders(reply.code(), reply.body().length);
            exchange.getResponseBody().write(reply.body());
        }
    }

    private Reply answer(URI uri, @Nullable String versionHeader) {
        try {
            return switch (uri.getPath()) {
                case HttpApi.READY -> Reply.text(200, "ready");
                case HttpApi.LIVE -> Reply.text(await(sidecar.ping()) ? 200 : 503, "live");
                case HttpApi.STATUS -> status(uri.getRawQuery(), ApiVersion.negotiate(versionHeader));
                case HttpApi.METRICS -> new Reply(200, "text/plain; version=0.0.4; charset=utf-8", metrics.get());
                case HttpApi.RANKS -> new Reply(200, JSON, ranks.get());
                case HttpApi.TRACE -> new Reply(200, JSON, trace.get());
                default -> Reply.text(404, "not found");
            };
        } catch (ControlException e) {
            return Reply.text(400, String.valueOf(e.getMessage()));
        } catch (IOException | InterruptedException e) {
            return Reply.text(503, "the sidecar does not answer: " + e.getMessage());
        }
    }

    private Reply status(@Nullable String query, int version) throws InterruptedException {
        if (query != null && !query.matches("after=-?\\d{1,18}")) {
            return Reply.text(400, "the only parameter is after=REVISION");
        }
        AttemptStatus status = board.current();
        if (query != null && Long.parseLong(query.substring("after=".length())) == status.revision()) {
            // When strangers hold all the places, the operator's long poll becomes a slow plain one.
            boolean admitted = longPolls.tryAcquire();
            try {
                status = board.awaitChange(
                        status.revision(), admitted ? HttpApi.LONG_POLL : Durations.divide(HttpApi.LONG_POLL, 20));
            } finally {
                longPolls.release(admitted ? 1 : 0);
            }
        }
        return new Reply(200, JSON, Json.write(status.with(version, status.revision())));
    }

    private static <T> T await(CompletableFuture<T> answer) throws IOException, InterruptedException {
        try {
            return answer.get(ANSWER_TIMEOUT_S, SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException(e);
        }
    }
}
