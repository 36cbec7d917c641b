package io.commjob.sidecar.pmi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.OutputStream;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Writes a connection's replies. A failed write is left for the reading thread to notice. */
final class PmiWriter {
    private final OutputStream out;

    PmiWriter(OutputStream out) {
        this.out = out;
    }

    void version1(String line) {
        write(line + "\n");
    }

    void version2(String fields) {
        String length = String.valueOf(fields.length());
        write(" ".repeat(PmiCommand.LENGTH_CHARS - length.length()) + length + fields);
    }

    /**
     * Replies once there is a result. Meanwhile the connection is read, so that a rank's death in a barrier is noticed,
     * and its other threads are served. The reply has a thread of its own, since a rank may not be reading.
     */
    <T> void later(CompletableFuture<T> result, Consumer<T> reply) {
        var _ = result.thenAcceptAsync(reply, Thread::startVirtualThread);
    }

    private synchronized void write(String text) {
        try {
            out.write(text.getBytes(ISO_8859_1));
        } catch (IOException e) {
            // The rank has gone.
        }
    }
}
