package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.engine.memory.SharedFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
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
import org.jspecify.annotations.Nullable;

/** Watches the channel's sockets on a thread of its own, so that the engine's loop makes no system call for them. */
final class Doorman implements AutoCloseable {
    private static final int BACKLOG = 1024;
    private static final long HELLO_NS = TimeUnit.SECONDS.toNanos(30);

    /** Hears of visitors, on the doorman's thread. */
    interface Listener {
        void arrived(Visitor visitor, int version, int rank, int attempt);

        void rang();

        void left(Visitor visitor);
    }

    /** One connection. The engine's thread writes to it, and the doorman's reads. */
    static final class Visitor {
        private final SocketChannel socket;
        private final ByteBuffer hello =
                ByteBuffer.allocate(Handshake.HELLO_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        private final ByteBuffer bell = ByteBuffer.allocate(1);
        private final long sinceNs = System.nanoTime();

        private Visitor(SocketChannel socket) {
            this.socket = socket;
        }

        void welcome(int session, @Nullable Failure refusal) {
            byte[] text = refusal == null ? new byte[0] : refusal.encodedText();
            write(ByteBuffer.allocate(Handshake.WELCOME_BYTES + text.length)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                    .putInt(Handshake.WELCOME_SESSION_AT, session)
                    .putInt(Handshake.WELCOME_ERROR_AT, refusal == null ? Errors.NONE : refusal.error())
                    .putInt(Handshake.WELCOME_TEXT_BYTES_AT, text.length)
                    .put(Handshake.WELCOME_BYTES, text));
        }

        void ring() {
            write(bell.clear());
        }

        /** Shuts both directions, which wakes the doorman to close the socket and report it. */
        void hangUp() {
            try {
                socket.shutdownOutput().shutdownInput();
            } catch (IOException e) {
                // It is gone already.
            }
        }

        private void write(ByteBuffer bytes) {
            try {
                socket.write(bytes);
            } catch (IOException e) {
                // The doorman finds the end of the stream.
            }
        }
    }

    private final Path path;
    private final ServerSocketChannel server;
    private final Selector selector;
    private final ArrayDeque<Visitor> silent = new ArrayDeque<>();
    private final ByteBuffer bells = ByteBuffer.allocateDirect(256);
    private volatile boolean stopped;

    Doorman(Path path) throws IOException {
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
    void run(Listener listener) {
        Consumer<SelectionKey> serve = key -> serve(key, listener);
        try {
            while (!stopped) {
                selector.select(serve, silent.isEmpty() ? 0 : 1000);
                while (!silent.isEmpty()
                        && (silent.size() > BACKLOG || System.nanoTime() - silent.getFirst().sinceNs > HELLO_NS)) {
                    quietly(silent.removeFirst().socket);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void stop() {
        stopped = true;
        selector.wakeup();
    }

    /** Hangs up on everyone; call it once {@link #run} has returned. */
    @Override
    public void close() {
        if (selector.isOpen()) {
            selector.keys().forEach(key -> quietly(key.channel()));
            quietly(selector);
            quietly(server);
            path.toFile().delete();
        }
    }

    private void serve(SelectionKey key, Listener listener) {
        if (!(key.attachment() instanceof Visitor visitor)) {
            accept();
            return;
        }
        boolean known = !visitor.hello.hasRemaining();
        try {
            if (visitor.socket.read(known ? bells.clear() : visitor.hello) >= 0) {
                if (known) {
                    listener.rang();
                } else if (!visitor.hello.hasRemaining()) {
                    greet(visitor, listener);
                }
                return;
            }
        } catch (IOException | CancelledKeyException e) {
            // A reset is an end like any other.
        }
        quietly(visitor.socket);
        if (known) {
            listener.left(visitor);
        } else {
            silent.remove(visitor);
        }
    }

    private void accept() {
        SocketChannel socket = null;
        try {
            socket = server.accept();
            if (socket != null) {
                Visitor visitor = new Visitor(socket);
                socket.configureBlocking(false).register(selector, SelectionKey.OP_READ, visitor);
                silent.add(visitor);
            }
        } catch (IOException e) {
            // The client reports it: to it, nobody answered.
            if (socket != null) {
                quietly(socket);
            }
        }
    }

    private void greet(Visitor visitor, Listener listener) {
        silent.remove(visitor);
        ByteBuffer hello = visitor.hello;
        if (hello.getInt(Handshake.MAGIC_AT) != Handshake.MAGIC) {
            quietly(visitor.socket);
            return;
        }
        listener.arrived(
                visitor,
                hello.getInt(Handshake.HELLO_VERSION_AT),
                hello.getInt(Handshake.HELLO_RANK_AT),
                hello.getInt(Handshake.HELLO_ATTEMPT_AT));
    }

    private static void quietly(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            // The descriptor is gone either way.
        }
    }
}
