package io.commjob.client.internal;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The socket on which the sidecar wakes this client, and the pipe through which this client wakes the sidecar. An
 * interrupt closes a channel that blocks, so the socket does not block, and the pipe is no channel.
 */
final class Doorbell {
    private final SocketChannel socket;
    private final Selector selector;

    private final ByteBuffer received = ByteBuffer.allocateDirect(64);
    private @Nullable RandomAccessFile pipe;

    Doorbell(Path path) throws IOException {
        socket = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            socket.configureBlocking(false);
            if (!socket.connect(UnixDomainSocketAddress.of(path)) && !socket.finishConnect()) {
                throw new IOException("it takes no connection");
            }
            selector = Selector.open();
        } catch (IOException e) {
            socket.close();
            throw e;
        }
        socket.register(selector, SelectionKey.OP_READ);
    }

    void openPipe(Path path) throws IOException {
        pipe = new RandomAccessFile(path.toFile(), "rw");
    }

    void write(ByteBuffer bytes) throws IOException {
        socket.write(bytes);
    }

    ByteBuffer read(int bytes, long deadlineNs) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(bytes);
        while (buffer.hasRemaining()) {
            int read = socket.read(buffer);
            long leftNs = deadlineNs - System.nanoTime();
            if (read < 0 || leftNs <= 0) {
                throw new IOException(read < 0 ? "it hung up" : "it is silent");
            }
            if (read == 0) {
                select(leftNs);
            }
        }
        return buffer.flip();
    }

    synchronized void ring() {
        try {
            Objects.requireNonNull(pipe).write(0);
        } catch (IOException e) {
            // It has been closed, because the session has failed.
        }
    }

    /** For one thread at a time. Returns false if the sidecar has closed the socket. */
    boolean sleep(long timeoutNs) {
        try {
            return select(timeoutNs) == 0 || socket.read(received.clear()) >= 0;
        } catch (IOException | ClosedSelectorException e) {
            return false;
        }
    }

    /** Ends the current sleep, or else the next. */
    void interruptSleep() {
        selector.wakeup();
    }

    synchronized void close() {
        try (socket;
                RandomAccessFile _ = pipe) {
            selector.close();
        } catch (IOException e) {
            // The file descriptors are closed even so.
        }
    }

    private int select(long timeoutNs) throws IOException {
        boolean interrupted = Thread.interrupted();
        try {
            return selector.select(_ -> {}, Math.max(1, TimeUnit.NANOSECONDS.toMillis(timeoutNs)));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
