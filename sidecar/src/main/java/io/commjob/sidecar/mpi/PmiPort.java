package io.commjob.sidecar.mpi;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/** The loopback port at which MPI libraries connect. Each connection gets a virtual thread. */
final class PmiPort implements AutoCloseable {
    /** Several for each of a pod's 256 ranks. Further ones wait in the backlog, since a refused rank would run alone. */
    private static final int MAX_CONNECTIONS = 1024;

    /** For each read, until a connection has shown which rank it is. */
    private static final Duration GREETING_TIMEOUT = Duration.ofMinutes(1);

    private final ServerSocket server = new ServerSocket();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Semaphore slots = new Semaphore(MAX_CONNECTIONS);

    /** Serves one connection, which is closed afterwards. */
    interface Handler {
        void serve(Socket socket, InputStream in) throws IOException;
    }

    PmiPort(int number) throws IOException {
        try {
            server.setReuseAddress(true);
            server.bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), number), MAX_CONNECTIONS);
        } catch (IOException e) {
            server.close();
            throw e;
        }
    }

    int number() {
        return server.getLocalPort();
    }

    void accept(Handler handler) {
        Thread.startVirtualThread(() -> {
            while (!server.isClosed()) {
                slots.acquireUninterruptibly();
                try {
                    Socket socket = server.accept();
                    open.add(socket);
                    Thread.startVirtualThread(() -> serve(socket, handler));
                } catch (IOException e) {
                    slots.release();
                    LockSupport.parkNanos(Duration.ofMillis(100).toNanos()); // closed, or out of descriptors
                }
            }
        });
    }

    @Override
    public void close() {
        closeQuietly(server);
        open.forEach(PmiPort::closeQuietly);
    }

    private void serve(Socket socket, Handler handler) {
        try (socket) {
            if (!server.isClosed()) {
                socket.setTcpNoDelay(true);
                socket.setSoTimeout((int) GREETING_TIMEOUT.toMillis());
                handler.serve(socket, new BufferedInputStream(socket.getInputStream()));
            }
        } catch (IOException e) {
            // The handler has reported whatever this means for a rank.
        } finally {
            open.remove(socket);
            slots.release();
        }
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // The descriptor is released anyway.
        }
    }
}
