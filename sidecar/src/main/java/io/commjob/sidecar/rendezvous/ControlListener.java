package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;

/** The control port. It passes on connections that prove the secret and ask to join, and limits what others cost. */
public final class ControlListener implements AutoCloseable {
    /** Beyond this many pending handshakes the oldest is dropped, so that idle connections cannot keep a pod out. */
    static final int MAX_UNAUTHENTICATED = 1024;

    private static final int BACKLOG = 4096;
    private static final Duration JOIN_TIMEOUT = Duration.ofMinutes(1);

    private final ServerSocket server = new ServerSocket();
    private final JobSecret secret;
    private final ControlLoop loop;
    private final BiConsumer<ControlConnection, Message.Join> onJoin;
    private final SequencedSet<Socket> unauthenticated = new LinkedHashSet<>();
    private final AtomicLong rejected = new AtomicLong();

    /** Opens the port; {@code onJoin} runs on the loop and owns the connection. */
    public ControlListener(
            InetSocketAddress address,
            JobSecret secret,
            ControlLoop loop,
            BiConsumer<ControlConnection, Message.Join> onJoin)
            throws IOException {
        this.secret = secret;
        this.loop = loop;
        this.onJoin = onJoin;
        server.setReuseAddress(true);
        server.bind(address, BACKLOG);
        Thread.startVirtualThread(this::acceptAll);
    }

    public int port() {
        return server.getLocalPort();
    }

    /** How many connections did not prove the secret. They are counted and not logged, or a scanner would fill the log. */
    public long rejected() {
        return rejected.get();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void acceptAll() {
        while (!server.isClosed()) {
            try {
                Socket socket = server.accept();
                synchronized (unauthenticated) {
                    if (unauthenticated.size() == MAX_UNAUTHENTICATED) {
                        ControlConnection.closeQuietly(unauthenticated.removeFirst());
                    }
                    unauthenticated.add(socket);
                }
                Thread.startVirtualThread(() -> authenticate(socket));
            } catch (IOException e) {
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos()); // out of descriptors, most likely
            }
        }
    }

    private void authenticate(Socket socket) {
        // A deadline on each read would let a client stay forever by sending a byte at a time.
        ControlLoop.Timer deadline = loop.after(ControlConnection.HANDSHAKE_TIMEOUT, () -> {
            if (claim(socket)) {
                ControlConnection.closeQuietly(socket);
            }
        });
        try {
            ControlConnection connection = ControlConnection.accept(socket, secret);
            if (!claim(socket)) {
                throw new IOException("it took too long");
            }
            socket.setSoTimeout((int) JOIN_TIMEOUT.toMillis());
            Message.Join join = connection.expect(Message.Join.class);
            socket.setSoTimeout(0);
            connection.startWriter();
            loop.execute(() -> onJoin.accept(connection, join));
        } catch (IOException e) {
            rejected.incrementAndGet();
            ControlConnection.closeQuietly(socket);
        } finally {
            deadline.cancel();
            claim(socket);
        }
    }

    /** The handshake and its deadline race for a socket. Only the one that claims it may keep or close it. */
    private boolean claim(Socket socket) {
        synchronized (unauthenticated) {
            return unauthenticated.remove(socket);
        }
    }
}
