package io.commjob.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.cli.run.SharedOutput.Ending;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The terminal that all pods share. It cuts their output into pieces that keep lines apart. */
final class Console {
    private static final int READ_BYTES = 64 * 1024;
    private static final int MAX_PENDING_BYTES = 1 << 20;

    /** A line that pauses for this long after a carriage return is a progress bar. */
    private static final Duration REDRAW_PAUSE = Duration.ofMillis(20);

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final OutputStream err = new FileOutputStream(FileDescriptor.err);
    private final SharedOutput sharedOut = new SharedOutput();
    private final SharedOutput sharedErr = errGoesToOut() ? sharedOut : new SharedOutput();
    private final CompletableFuture<Void> outClosed = new CompletableFuture<>();
    // Messages are written on their own thread, so that a blocked reader does not block the job's supervision.
    private final ExecutorService messages =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
    private final boolean verbose;

    Console(boolean verbose) {
        this.verbose = verbose;
    }

    /** Prints a message of the command itself, indenting any further lines. */
    void message(String text) {
        print("commjob: " + text.strip().replace("\n", "\n    "));
    }

    void printSidecarLog(String pod, String line) {
        if (verbose) {
            print(pod + " | " + line);
        }
    }

    /** Completes if standard output is a pipe whose reader has gone. */
    CompletableFuture<Void> outClosed() {
        return outClosed;
    }

    Thread forwardOut(InputStream lines) {
        return Thread.ofPlatform().daemon().start(() -> forward(lines, out));
    }

    Thread forwardErr(InputStream lines) {
        return Thread.ofPlatform().daemon().start(() -> forward(lines, err));
    }

    /** Waits until our messages are written. */
    void flush() throws InterruptedException {
        messages.shutdown();
        messages.awaitTermination(30, TimeUnit.SECONDS);
    }

    private void print(String line) {
        synchronized (messages) {
            if (!messages.isShutdown()) {
                messages.execute(() -> write(err, (line + "\n").getBytes(UTF_8), Ending.LINE));
            }
        }
    }

    private void forward(InputStream source, OutputStream sink) {
        ByteArrayOutputStream pending = new ByteArrayOutputStream();
        byte[] bytes = new byte[READ_BYTES];
        boolean redraws = false;
        boolean isLong = false;
        try (source) {
            for (int length = source.read(bytes); length >= 0; length = source.read(bytes)) {
                int end = Math.max(0, lastIndexOf('\n', bytes, length) + 1);
                if (end > 0) {
                    pending.write(bytes, 0, end);
                    write(sink, drain(pending), Ending.LINE);
                    redraws = false;
                    isLong = false;
                }
                pending.write(bytes, end, length - end);
                redraws |= lastIndexOf('\r', bytes, length) >= end;
                isLong |= pending.size() > MAX_PENDING_BYTES;
                if (isLong || (redraws && hasPaused(source))) {
                    write(sink, drain(pending), isLong ? Ending.UNFINISHED : Ending.REDRAW);
                }
            }
        } catch (IOException closed) {
            // The launcher was killed.
        }
        if (pending.size() > 0 || isLong) {
            write(sink, drain(pending), Ending.REDRAW);
        }
    }

    private static int lastIndexOf(char wanted, byte[] bytes, int length) {
        int at = length - 1;
        while (at >= 0 && bytes[at] != wanted) {
            at--;
        }
        return at;
    }

    private static boolean hasPaused(InputStream source) throws IOException {
        if (source.available() == 0) {
            LockSupport.parkNanos(REDRAW_PAUSE.toNanos());
        }
        return source.available() == 0;
    }

    private static byte[] drain(ByteArrayOutputStream pending) {
        byte[] bytes = pending.toByteArray();
        pending.reset();
        return bytes;
    }

    private static boolean errGoesToOut() {
        try {
            return Files.isSameFile(Path.of("/proc/self/fd/1"), Path.of("/proc/self/fd/2"));
        } catch (IOException closed) {
            return false;
        }
    }

    private void write(OutputStream sink, byte[] bytes, Ending ending) {
        try {
            (sink.equals(out) ? sharedOut : sharedErr).write(sink, bytes, ending);
        } catch (IOException e) {
            if (sink.equals(out)) {
                outClosed.complete(null);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
