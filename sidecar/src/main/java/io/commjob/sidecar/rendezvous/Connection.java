package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.support.ControlException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;

/** A control connection whose other end has proved the job's secret. Sending never blocks. */
public final class Connection implements AutoCloseable {
    /** How long either side has to prove the secret. */
    static final Duration HANDSHAKE = Duration.ofSeconds(5);

    private static final Duration LINGER = Duration.ofSeconds(2);
    private static final int MAX_QUEUED_FRAMES = 1024;
    private static final byte[] GOODBYE = new byte[0];
    private static final String MEMBER = "member";
    private static final String COORDINATOR = "coordinator";

    private final Socket socket;
    private final InputStream in;
    private final int limitBytes;
    private final BlockingQueue<byte[]> outbox = new LinkedBlockingQueue<>(MAX_QUEUED_FRAMES);
    private volatile boolean closed;

    private Connection(Socket socket, int limitBytes) throws IOException {
        this.socket = socket;
        this.in = new BufferedInputStream(socket.getInputStream(), 1024);
        this.limitBytes = limitBytes;
        socket.setTcpNoDelay(true);
    }

    /** The member's side of the handshake. */
    public static Connection dial(InetSocketAddress coordinator, JobSecret secret) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(coordinator, (int) HANDSHAKE.toMillis());
            socket.setSoTimeout((int) HANDSHAKE.toMillis());
            Connection connection = new Connection(socket, MessageCodec.MAX_COORDINATOR_BYTES);
            String theirs = connection.expect(Message.Challenge.class).nonce();
            String own = JobSecret.nonce();
            connection.write(new Message.Response(own, secret.proof(MEMBER, theirs, own)));
            if (!secret.accepts(connection.expect(Message.Welcome.class).proof(), COORDINATOR, own, theirs)) {
                throw new IOException("it does not hold this job's secret");
            }
            socket.setSoTimeout(0);
            return connection.withWriter();
        } catch (IOException e) {
            closeQuietly(socket);
            throw e;
        }
    }

    /** The coordinator's side. The caller closes the socket if this fails or takes too long. */
    static Connection admit(Socket socket, JobSecret secret) throws IOException {
        Connection connection = new Connection(socket, MessageCodec.MAX_MEMBER_BYTES);
        String own = JobSecret.nonce();
        connection.write(new Message.Challenge(own));
        Message.Response response = connection.expect(Message.Response.class);
        if (!secret.accepts(response.proof(), MEMBER, own, response.nonce())) {
            throw new IOException("it does not hold this job's secret");
        }
        connection.write(new Message.Welcome(secret.proof(COORDINATOR, response.nonce(), own)));
        return connection;
    }

    Connection withWriter() {
        Thread.startVirtualThread(this::writeQueued);
        return this;
    }

    /** Reads one message on the caller's thread. */
    Message read() throws IOException {
        return read(limitBytes);
    }

    /** Hands each message to the loop, and then the loss of the connection. After {@link #close} it hands on neither. */
    public void listen(Executor loop, Consumer<Message> onMessage, Runnable onLoss) {
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Message message = read();
                    loop.execute(() -> {
                        if (!closed) {
                            onMessage.accept(message);
                        }
                    });
                }
            } catch (IOException e) {
                loop.execute(() -> {
                    if (!closed) {
                        close();
                        onLoss.run();
                    }
                });
            }
        });
    }

    public void send(Message message) {
        send(MessageCodec.encode(message));
    }

    /** Sends a frame that was encoded once for many peers. A peer that has stopped reading is dropped. */
    public void send(byte[] frame) {
        if (!closed && !outbox.offer(frame)) {
            closeQuietly(socket);
        }
    }

    /** Sends what is queued, then closes. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        send(GOODBYE);
        closed = true;
        // Closing at once with unread input would reset the connection, and the peer could miss the last message.
        Thread.startVirtualThread(() -> {
            try {
                Thread.sleep(LINGER);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            closeQuietly(socket);
        });
    }

    private void writeQueued() {
        try {
            for (byte[] frame = outbox.take(); frame.length > 0; frame = outbox.take()) {
                socket.getOutputStream().write(frame);
            }
            socket.shutdownOutput();
        } catch (IOException | InterruptedException e) {
            // The reader meets the same fault, after whatever the peer said last.
        }
    }

    private void write(Message message) throws IOException {
        socket.getOutputStream().write(MessageCodec.encode(message));
    }

    private Message read(int limit) throws IOException {
        try {
            return MessageCodec.read(in, limit);
        } catch (ControlException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private <T extends Message> T expect(Class<T> type) throws IOException {
        Message message = read(MessageCodec.MAX_HANDSHAKE_BYTES);
        if (!type.isInstance(message)) {
            throw new IOException("it does not speak the control protocol");
        }
        return type.cast(message);
    }

    static void closeQuietly(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // The descriptor is released all the same.
        }
    }
}
