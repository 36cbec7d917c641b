package io.commjob.client.internal;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** The socket to the sidecar. It is non-blocking, since an interrupt would close a blocking one and end the session. */
final class Doorbell {
    private final SocketChannel socket;
    private final Selector selector;
    private final ByteBuffer sent = ByteBuffer.allocateDirect(1);
    private final ByteBuffer received = ByteBuffer.allocateDirect(64);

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

    /** For one thread at a time. */
    void ring() {
        try {
            socket.write(sent.clear());
        } catch (IOException e) {
            // The next call of sleep() sees the end of the stream and reports it.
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

    void close() {
        try (socket) {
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
