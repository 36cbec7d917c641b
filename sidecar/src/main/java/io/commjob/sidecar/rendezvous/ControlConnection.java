package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.support.ControlException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A control connection whose other end has proved the job's secret. Sending never blocks. */
public final class ControlConnection implements AutoCloseable {
    /** How long either side has to prove the secret. */
    static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
    private static final int MAX_QUEUED_FRAMES = 1024;

    /** Remote start has its own flow control: a stream has at most four messages under way in each direction. */
    private static final int MAX_REMOTE_FRAMES = 8 * Message.Remote.MAX_STREAMS;

    private static final byte[] END_OF_STREAM = new byte[0];
    private static final String MEMBER = "member";
    private static final String COORDINATOR = "coordinator";

    private final Socket socket;
    private final InputStream in;
    private final BlockingQueue<byte[]> sendQueue = new LinkedBlockingQueue<>();
    private final CompletableFuture<@Nullable Void> inputEnded = new CompletableFuture<>();
    private final CompletableFuture<@Nullable Void> outputEnded = new CompletableFuture<>();
    private volatile int maxQueued = MAX_QUEUED_FRAMES;
    private int limitBytes = MessageCodec.MAX_HANDSHAKE_BYTES;
    private volatile boolean listening;
    private volatile boolean closed;

    private ControlConnection(Socket socket) throws IOException {
        this.socket = socket;
        this.in = new BufferedInputStream(socket.getInputStream(), 1024);
        socket.setTcpNoDelay(true);
    }

    /** The joining sidecar's side of the handshake. */
    public static ControlConnection connect(InetSocketAddress coordinator, JobSecret secret) throws IOException {
        Socket socket = new Socket();
        try {
            socket.connect(coordinator, (int) HANDSHAKE_TIMEOUT.toMillis());
            socket.setSoTimeout((int) HANDSHAKE_TIMEOUT.toMillis());
            ControlConnection connection = new ControlConnection(socket);
            String theirs = connection.expect(Message.Challenge.class).nonce();
            String own = JobSecret.nonce();
            connection.write(new Message.Response(own, secret.proof(MEMBER, theirs, own)));
            if (!secret.accepts(connection.expect(Message.Welcome.class).proof(), COORDINATOR, own, theirs)) {
                throw new IOException("it does not hold this job's secret");
            }
            socket.setSoTimeout(0);
            connection.limitBytes = MessageCodec.MAX_COORDINATOR_BYTES;
            connection.startWriter();
            return connection;
        } catch (IOException e) {
            closeQuietly(socket);
            throw e;
        }
    }

    /** The coordinator's side. The caller closes the socket if this fails or takes too long. */
    static ControlConnection accept(Socket socket, JobSecret secret) throws IOException {
        ControlConnection connection = new ControlConnection(socket);
        String own = JobSecret.nonce();
        connection.write(new Message.Challenge(own));
        Message.Response response = connection.expect(Message.Response.class);
        if (!secret.accepts(response.proof(), MEMBER, own, response.nonce())) {
            throw new IOException("it does not hold this job's secret");
        }
        connection.write(new Message.Welcome(secret.proof(COORDINATOR, response.nonce(), own)));
        connection.limitBytes = MessageCodec.MAX_SIDECAR_BYTES;
        return connection;
    }

    void startWriter() {
        Thread.startVirtualThread(this::writeQueued);
    }

    /** Passes each message to the loop, and finally the loss of the connection. Both stop at {@link #close}. */
    public void listen(Executor loop, Consumer<Message> onMessage, Runnable onLoss) {
        Executor whileOpen = task -> loop.execute(() -> {
            if (!closed) {
                task.run();
            }
        });
        listening = true;
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Message message = read();
                    whileOpen.execute(() -> onMessage.accept(message));
                }
            } catch (IOException e) {
                whileOpen.execute(() -> {
                    close();
                    onLoss.run();
                });
                discardInput();
            }
        });
    }

    public void send(Message message) {
        if (message instanceof Message.Remote) {
            maxQueued = MAX_QUEUED_FRAMES + MAX_REMOTE_FRAMES;
        }
        send(MessageCodec.encode(message));
    }

    /** Sends a frame that was encoded once for many peers. A peer that has stopped reading is dropped. */
    public void send(byte[] frame) {
        if (!closed && (sendQueue.size() >= maxQueued || !sendQueue.offer(frame))) {
            closeQuietly(socket);
        }
    }

    public void closeWith(Message last) {
        send(last);
        close();
    }

    /** Sends what is queued. The socket is released when the peer has closed too, or after a timeout. */
    @Override
    public void close() {
        closeWithin(CLOSE_TIMEOUT);
    }

    void closeWithin(Duration timeout) {
        if (closed) {
            return;
        }
        send(END_OF_STREAM);
        closed = true;
        if (!listening) {
            Thread.startVirtualThread(this::discardInput);
        }
        var _ = CompletableFuture.allOf(inputEnded, outputEnded)
                .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((_, _) -> closeQuietly(socket));
    }

    /** Closing with unread input would reset the connection, and the peer could miss the last message. */
    private void discardInput() {
        try {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException e) {
            // The input has ended either way.
        }
        inputEnded.complete(null);
    }

    private void writeQueued() {
        try {
            for (byte[] frame = sendQueue.take(); frame.length > 0; frame = sendQueue.take()) {
                socket.getOutputStream().write(frame);
            }
            socket.shutdownOutput();
        } catch (IOException | InterruptedException e) {
            // The reading thread reports the failure, after the peer's last messages.
        }
        outputEnded.complete(null);
    }

    private void write(Message message) throws IOException {
        socket.getOutputStream().write(MessageCodec.encode(message));
    }

    private Message read() throws IOException {
        try {
            return MessageCodec.read(in, limitBytes);
        } catch (ControlException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** Reads one message on the caller's thread. */
    <T extends Message> T expect(Class<T> type) throws IOException {
        Message message = read();
        if (!type.isInstance(message)) {
            throw new IOException("it does not speak the control protocol");
        }
        return type.cast(message);
    }

    static void closeQuietly(Socket socket) {
        try {
            socket.close();
        } catch (IOException e) {
            // The descriptor is released anyway.
        }
    }
}
