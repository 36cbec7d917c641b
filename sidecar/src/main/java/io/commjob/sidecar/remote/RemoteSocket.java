package io.commjob.sidecar.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.sidecar.support.ControlLoop;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** Accepts the connections to remote.sock, and reads the first line of each. link.h in the agent's source has the lines. */
final class RemoteSocket implements AutoCloseable {
    private static final int MAX_LINE_BYTES = 512;
    private static final int MAX_UNREAD_CONNECTIONS = 64;
    private static final int BACKLOG = 1024;
    private static final Duration LINE_TIMEOUT = Duration.ofSeconds(30);

    private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final Semaphore unread = new Semaphore(MAX_UNREAD_CONNECTIONS);
    private final Path path;
    private final ControlLoop loop;
    private final BiConsumer<SocketChannel, String> onLine;

    /** {@code onLine} runs on the loop, and owns the connection. */
    RemoteSocket(Path path, ControlLoop loop, BiConsumer<SocketChannel, String> onLine) throws IOException {
        this.path = path;
        this.loop = loop;
        this.onLine = onLine;
        Files.deleteIfExists(path);
        server.bind(UnixDomainSocketAddress.of(path), BACKLOG);
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rw-rw-rw-"));
        Thread.ofVirtual().name("remote").start(this::acceptAll);
    }

    /** Never blocks, since the line is short and the first on its connection. */
    static void answer(SocketChannel channel, String line) {
        try {
            channel.write(ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
        } catch (IOException gone) {
            // Whoever reads from the connection next sees its end.
        }
    }

    static void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            // The descriptor is released anyway.
        }
    }

    @Override
    public void close() {
        closeQuietly(() -> Files.deleteIfExists(path));
        closeQuietly(server);
    }

    private void acceptAll() {
        while (server.isOpen()) {
            try {
                SocketChannel channel = server.accept();
                unread.acquireUninterruptibly();
                Thread.startVirtualThread(() -> readLine(channel));
            } catch (IOException e) {
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos()); // closed, or out of descriptors
            }
        }
    }

    private void readLine(SocketChannel channel) {
        ControlLoop.Timer deadline = loop.after(LINE_TIMEOUT, () -> closeQuietly(channel));
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        ByteBuffer next = ByteBuffer.allocate(1);
        try {
            while (line.size() < MAX_LINE_BYTES && channel.read(next.clear()) > 0) {
                if (next.get(0) == '\n') {
                    loop.execute(() -> onLine.accept(channel, line.toString(UTF_8)));
                    return;
                }
                line.write(next.get(0));
            }
            channel.close();
        } catch (IOException e) {
            closeQuietly(channel);
        } finally {
            deadline.cancel();
            unread.release();
        }
    }
}
