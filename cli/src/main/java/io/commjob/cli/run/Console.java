package io.commjob.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The terminal that all pods share. Only whole lines reach it, so that those of different ranks never mix. */
final class Console {
    private static final int READ_BYTES = 64 * 1024;

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final OutputStream err = new FileOutputStream(FileDescriptor.err);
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
                messages.execute(() -> write(err, (line + "\n").getBytes(UTF_8)));
            }
        }
    }

    /** Forwards whole lines only. The launcher limits each line's length, but a pipe may deliver it in pieces. */
    private void forward(InputStream source, OutputStream sink) {
        ByteArrayOutputStream pending = new ByteArrayOutputStream();
        byte[] bytes = new byte[READ_BYTES];
        try (source) {
            for (int length = source.read(bytes); length >= 0; length = source.read(bytes)) {
                int end = length;
                while (end > 0 && !endsLine(bytes, end - 1, length)) {
                    end--;
                }
                if (end > 0) {
                    pending.write(bytes, 0, end);
                    write(sink, pending.toByteArray());
                    pending.reset();
                }
                pending.write(bytes, end, length - end);
            }
        } catch (IOException closed) {
            // The launcher was killed.
        }
        write(sink, pending.toByteArray());
    }

    private static boolean endsLine(byte[] bytes, int at, int length) {
        return bytes[at] == '\n' || (bytes[at] == '\r' && at + 1 < length);
    }

    /** One lock for both streams, which are often the same pipe. */
    private synchronized void write(OutputStream sink, byte[] lines) {
        try {
            sink.write(lines);
        } catch (IOException e) {
            if (sink.equals(out)) {
                outClosed.complete(null);
            }
        }
    }
}
