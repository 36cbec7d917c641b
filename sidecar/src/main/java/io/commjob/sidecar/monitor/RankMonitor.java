package io.commjob.sidecar.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.channel.MonitorProtocol;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The connection of one process's monitor thread; {@link MonitorProtocol} has its lines. The app may send anything. */
final class RankMonitor {
    private static final int MAX_LINE_BYTES = 1200;
    private static final int MAX_STACK_CHARS = 128 << 10;

    private static final Duration SILENCE = Duration.ofMillis(800);

    /** What NCCL has said of itself. */
    record Nccl(String network, boolean hasRdmaDevice, int rasPort) {}

    private final SocketChannel channel;
    private final List<String> lines = new ArrayList<>();
    private int lineChars;
    private boolean busySeen;
    private CompletableFuture<Boolean> answer = CompletableFuture.completedFuture(true);
    private long askedAtNs;
    private int asked;
    private boolean wantsStack;
    private boolean holdsGil;
    private boolean died;
    private @Nullable Stack stack;

    volatile int rank = -1;
    volatile boolean joined;
    volatile boolean alone;
    volatile boolean closed;
    volatile int worldSize;
    volatile @Nullable String framework;
    volatile long frameworkSinceNs;
    volatile @Nullable Nccl nccl;

    RankMonitor(SocketChannel channel) {
        this.channel = channel;
    }

    /** Returns when the process has closed the connection. */
    void read() {
        try (InputStream in = new BufferedInputStream(Channels.newInputStream(channel))) {
            ByteArrayOutputStream line = new ByteArrayOutputStream();
            for (int next = in.read(); next >= 0; next = in.read()) {
                if (next == '\n') {
                    received(line.toString(UTF_8));
                    line.reset();
                } else if (line.size() < MAX_LINE_BYTES) {
                    line.write(next);
                }
            }
        } catch (IOException | NumberFormatException e) {
            // It has ended, or is no monitor.
        }
        close();
    }

    /** A process has one request at a time, so that one which reads none cannot block the sidecar. */
    synchronized CompletableFuture<Boolean> ask(int request, Duration timeout) {
        wantsStack |= request == MonitorProtocol.ASK_STACK;
        if (answer.isDone() && !closed) {
            answer = new CompletableFuture<>();
            askedAtNs = System.nanoTime();
            send(request);
        }
        return System.nanoTime() - askedAtNs > timeout.toNanos() ? CompletableFuture.completedFuture(false) : answer;
    }

    /** A request that has only just been sent, for another report, does not count. */
    private boolean isSilent() {
        return !answer.isDone() && System.nanoTime() - askedAtNs > SILENCE.toNanos();
    }

    /** Whether its record may be out of date. */
    synchronized boolean isUnresponsive() {
        return !closed && (isSilent() || holdsGil);
    }

    synchronized Optional<String> whereabouts() {
        Optional<String> at =
                Optional.ofNullable(stack).flatMap(Stack::location).map(location -> " at " + location);
        if (died || closed) {
            return at.filter(_ -> died).map(location -> "raised an exception" + location);
        } else if (isSilent()) {
            return Optional.of("does not answer, so it is stopped or frozen");
        }
        return holdsGil ? Optional.of("holds the GIL" + at.orElse("")) : at.map(location -> "is" + location);
    }

    synchronized Optional<String> stackText() {
        return Optional.ofNullable(stack)
                .filter(_ -> died || !(closed || isSilent()))
                .map(Stack::text);
    }

    synchronized void close() {
        closed = true;
        answer.complete(false);
        try {
            channel.close();
        } catch (IOException e) {
            // The descriptor is released anyway.
        }
    }

    private void send(int request) {
        asked = request;
        try {
            channel.write(ByteBuffer.wrap(new byte[] {(byte) request}));
        } catch (IOException e) {
            answer.complete(false); // its last lines may still be unread
        }
    }

    private synchronized void received(String line) {
        String[] words = line.split(" ", -1);
        switch (words[0] + "/" + words.length) {
            case "rank/2" -> rank = Integer.parseInt(words[1]);
            case "joined/1" -> joined = true;
            case "alone/1" -> alone = true;
            case "world/2" -> worldSize = Math.max(worldSize, Integer.parseInt(words[1]));
            case "framework/2" -> {
                frameworkSinceNs = System.nanoTime();
                framework = words[1];
            }
            case "nccl/4" -> nccl = new Nccl(words[1], words[2].equals("1"), Integer.parseInt(words[3]));
            case "busy/1" -> busySeen = true;
            case "end/1" -> answered();
            case "last/1" -> {
                takeStack();
                died = true;
            }
            default -> addStackLine(line);
        }
    }

    /** The main thread comes last, so the first lines are the ones to drop. */
    private void addStackLine(String line) {
        lines.add(line);
        lineChars += line.length() + 1;
        while (lineChars > MAX_STACK_CHARS) {
            lineChars -= lines.removeFirst().length() + 1;
        }
    }

    private void answered() {
        holdsGil = busySeen;
        busySeen = false;
        takeStack();
        if (wantsStack && asked != MonitorProtocol.ASK_STACK && !answer.isDone()) {
            send(MonitorProtocol.ASK_STACK);
        } else {
            wantsStack = false;
            answer.complete(true);
        }
    }

    private void takeStack() {
        if (!died && !lines.isEmpty()) {
            stack = Stack.parse(lines);
        }
        lines.clear();
        lineChars = 0;
    }
}
