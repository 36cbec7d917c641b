package io.commjob.engine.channel;

import io.commjob.channel.Handshake;
import io.commjob.engine.memory.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Accepts and reads the clients' sockets on its own thread, so that the event loop makes no system call for them. */
public final class ChannelAcceptor implements AutoCloseable {
    private static final int BACKLOG = 1024;
    private static final long HELLO_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

    /** Called on the acceptor's thread. */
    public interface Listener {
        void onHello(ClientSocket socket);

        void onDoorbell();

        void onDisconnect(ClientSocket socket);
    }

    private final Path path;
    private final ServerSocketChannel server;
    private final Selector selector;
    private final ArrayDeque<ClientSocket> awaitingHello = new ArrayDeque<>();
    private final ByteBuffer doorbells = ByteBuffer.allocateDirect(256);
    private volatile boolean stopped;

    public ChannelAcceptor(Path path) throws IOException {
        this.path = path;
        Files.deleteIfExists(path);
        selector = Selector.open();
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            server.bind(UnixDomainSocketAddress.of(path), BACKLOG).configureBlocking(false);
            server.register(selector, SelectionKey.OP_ACCEPT);
            SharedFile.openToAll(path);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Serves until {@link #stop}. */
    public void run(Listener listener) {
        Consumer<SelectionKey> serve = key -> serve(key, listener);
        try {
            while (!stopped) {
                selector.select(serve, awaitingHello.isEmpty() ? 0 : 1000);
                while (!awaitingHello.isEmpty()
                        && (awaitingHello.size() > BACKLOG
                                || System.nanoTime() - awaitingHello.getFirst().acceptedNs > HELLO_TIMEOUT_NS)) {
                    closeQuietly(awaitingHello.removeFirst().channel);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void stop() {
        stopped = true;
        selector.wakeup();
    }

    /** Closes every socket. Call it only after {@link #run} has returned. */
    @Override
    public void close() {
        if (selector.isOpen()) {
            selector.keys().forEach(key -> closeQuietly(key.channel()));
            closeQuietly(selector);
            closeQuietly(server);
            path.toFile().delete();
        }
    }

    private void serve(SelectionKey key, Listener listener) {
        if (!(key.attachment() instanceof ClientSocket socket)) {
            accept();
            return;
        }
        boolean greeted = !socket.hello.hasRemaining();
        try {
            if (socket.channel.read(greeted ? doorbells.clear() : socket.hello) >= 0) {
                if (greeted) {
                    listener.onDoorbell();
                } else if (!socket.hello.hasRemaining()) {
                    onHello(socket, listener);
                }
                return;
            }
        } catch (IOException | CancelledKeyException e) {
            // A reset is handled like the end of the stream.
        }
        closeQuietly(socket.channel);
        if (greeted) {
            listener.onDisconnect(socket);
        } else {
            awaitingHello.remove(socket);
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                ClientSocket socket = new ClientSocket(channel);
                channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, socket);
                awaitingHello.add(socket);
            }
        } catch (IOException e) {
            // The client reports that no sidecar answered.
            if (channel != null) {
                closeQuietly(channel);
            }
        }
    }

    private void onHello(ClientSocket socket, Listener listener) {
        awaitingHello.remove(socket);
        if (socket.hello.getInt(Handshake.MAGIC_AT) == Handshake.MAGIC) {
            listener.onHello(socket);
        } else {
            closeQuietly(socket.channel);
        }
    }

    private static void closeQuietly(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            // The descriptor is gone either way.
        }
    }
}
