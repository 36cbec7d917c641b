package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.sidecar.support.Loop;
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

/** The control port. Only callers that prove the secret and ask to join get past it; strangers cost a bounded amount. */
public final class Door implements AutoCloseable {
    /** Beyond this many unproved callers the oldest is dropped, so that strangers cannot keep a member out. */
    static final int MAX_UNPROVED = 1024;

    private static final int BACKLOG = 4096;
    private static final Duration JOIN_PATIENCE = Duration.ofMinutes(1);

    private final ServerSocket server = new ServerSocket();
    private final JobSecret secret;
    private final Loop loop;
    private final BiConsumer<Connection, Message.Join> onJoin;
    private final SequencedSet<Socket> unproved = new LinkedHashSet<>();
    private final AtomicLong turnedAway = new AtomicLong();

    /** Opens the port; {@code onJoin} runs on the loop and owns the connection. */
    public Door(InetSocketAddress address, JobSecret secret, Loop loop, BiConsumer<Connection, Message.Join> onJoin)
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

    /** How many callers did not prove the secret. They are counted and not logged, or a scanner would fill the log. */
    public long turnedAway() {
        return turnedAway.get();
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void acceptAll() {
        while (!server.isClosed()) {
            try {
                Socket socket = server.accept();
                synchronized (unproved) {
                    if (unproved.size() == MAX_UNPROVED) {
                        Connection.closeQuietly(unproved.removeFirst());
                    }
                    unproved.add(socket);
                }
                Thread.startVirtualThread(() -> examine(socket));
            } catch (IOException e) {
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos()); // out of descriptors, most likely
            }
        }
    }

    private void examine(Socket socket) {
        // A deadline on each read would let a caller stay for ever by sending a byte at a time.
        Loop.Timer deadline = loop.after(Connection.HANDSHAKE, () -> {
            if (claim(socket)) {
                Connection.closeQuietly(socket);
            }
        });
        try {
            Connection connection = Connection.admit(socket, secret);
            if (!claim(socket)) {
                throw new IOException("it took too long");
            }
            socket.setSoTimeout((int) JOIN_PATIENCE.toMillis());
            if (!(connection.read() instanceof Message.Join join)) {
                throw new IOException("it did not ask to join");
            }
            socket.setSoTimeout(0);
            Connection member = connection.withWriter();
            loop.execute(() -> onJoin.accept(member, join));
        } catch (IOException e) {
            turnedAway.incrementAndGet();
            Connection.closeQuietly(socket);
        } finally {
            deadline.cancel();
            claim(socket);
        }
    }

    /** Only the first to claim a socket decides its fate, or the deadline could close one that has just been seated. */
    private boolean claim(Socket socket) {
        synchronized (unproved) {
            return unproved.remove(socket);
        }
    }
}
