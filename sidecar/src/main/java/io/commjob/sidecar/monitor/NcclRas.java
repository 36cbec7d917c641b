package io.commjob.sidecar.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.commjob.control.support.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Asks NCCL's own RAS service what is wrong. That takes seconds when a rank is silent, so it asks in the background. */
public final class NcclRas {
    private static final Duration TIMEOUT = Duration.ofSeconds(15);
    private static final Duration VERDICT_LIFETIME = Duration.ofSeconds(30);
    private static final int MAX_REPORT_BYTES = 1 << 20;
    private static final int MAX_VERDICT_CHARS = 400;

    private final AtomicBoolean asking = new AtomicBoolean();
    private volatile String verdict = "";
    private volatile long answeredAtNs;

    public void ask(int port) {
        if (!asking.getAndSet(true)) {
            Thread.startVirtualThread(() -> {
                verdict = verdictIn(report(port));
                answeredAtNs = System.nanoTime();
                asking.set(false);
            });
        }
    }

    public Optional<String> verdict() {
        return Optional.of(verdict)
                .filter(text -> !text.isEmpty() && System.nanoTime() - answeredAtNs < VERDICT_LIFETIME.toNanos());
    }

    /** The text format, since NCCL has the service from 2.24 on, and JSON only from 2.28.7. */
    private static String report(int port) {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), (int) TIMEOUT.toMillis());
            Thread reader = Thread.currentThread();
            CompletableFuture.delayedExecutor(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                    .execute(reader::interrupt);
            socket.getOutputStream().write("TIMEOUT 1\nSTATUS\n".getBytes(UTF_8));
            return new String(socket.getInputStream().readNBytes(MAX_REPORT_BYTES), UTF_8);
        } catch (IOException noService) {
            return "";
        }
    }

    /** The report ends with the sections Errors and Warnings. */
    private static String verdictIn(String report) {
        String text = report.lines()
                .dropWhile(line -> !line.equals("Errors"))
                .map(String::strip)
                .filter(line -> !line.matches("Errors|Warnings|=*"))
                .collect(joining("; "));
        return Text.printable(Text.clip(text, MAX_VERDICT_CHARS));
    }
}
