package io.commjob.engine.channel;

import io.commjob.channel.Handshake;
import io.commjob.engine.memory.SharedFile;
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
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.agrona.CloseHelper;

/** Accepts and reads the clients' sockets on its own thread, so that the event loop makes no system call for them. */
public final class ChannelAcceptor implements AutoCloseable {
    private static final int BACKLOG = 1024;
    private static final long HELLO_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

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

    /** Serves until {@link #stop}. It opens and ends sessions on the loop's thread, and runs {@code doorbell} on its own. */
    public void run(SessionTable sessions, Executor loop, Runnable doorbell) {
        Consumer<SelectionKey> serve = key -> serve(key, sessions, loop, doorbell);
        try {
            while (!stopped) {
                selector.select(serve, awaitingHello.isEmpty() ? 0 : 1000);
                while (!awaitingHello.isEmpty()
                        && (awaitingHello.size() > BACKLOG
                                || System.nanoTime() - awaitingHello.getFirst().acceptedNs > HELLO_TIMEOUT_NS)) {
                    CloseHelper.quietClose(awaitingHello.removeFirst().channel);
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
            selector.keys().forEach(key -> CloseHelper.quietClose(key.channel()));
            CloseHelper.quietClose(selector);
            CloseHelper.quietClose(server);
            path.toFile().delete();
        }
    }

    private void serve(SelectionKey key, SessionTable sessions, Executor loop, Runnable doorbell) {
        if (!(key.attachment() instanceof ClientSocket socket)) {
            accept();
            return;
        }
        boolean hasHello = !socket.hello.hasRemaining();
        try {
            if (socket.channel.read(hasHello ? doorbells.clear() : socket.hello) >= 0) {
                if (hasHello) {
                    doorbell.run();
                } else if (!socket.hello.hasRemaining()) {
                    onHello(socket, sessions, loop);
                }
                return;
            }
        } catch (IOException | CancelledKeyException e) {
            // A reset is handled like the end of the stream.
        }
        CloseHelper.quietClose(socket.channel);
        if (hasHello) {
            loop.execute(() -> sessions.onDisconnect(socket));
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
            CloseHelper.quietClose(channel);
        }
    }

    private void onHello(ClientSocket socket, SessionTable sessions, Executor loop) {
        awaitingHello.remove(socket);
        if (socket.hello.getInt(Handshake.MAGIC_AT) == Handshake.MAGIC) {
            loop.execute(() -> sessions.onHello(socket));
        } else {
            CloseHelper.quietClose(socket.channel);
        }
    }
}
