package io.commjob.engine.channel;

import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.engine.base.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** One client's connection. The engine's thread writes to it, and the {@link ChannelAcceptor}'s thread reads. */
final class ClientSocket {
    final SocketChannel channel;
    final ByteBuffer hello = ByteBuffer.allocate(Handshake.HELLO_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    final long acceptedNs = System.nanoTime();
    private final ByteBuffer doorbell = ByteBuffer.allocate(1);

    ClientSocket(SocketChannel channel) {
        this.channel = channel;
    }

    void sendWelcome(int session, @Nullable Failure refusal) {
        byte[] text = refusal == null ? new byte[0] : refusal.encodedText();
        write(ByteBuffer.allocate(Handshake.WELCOME_BYTES + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                .putInt(Handshake.WELCOME_SESSION_AT, session)
                .putInt(Handshake.WELCOME_ERROR_AT, refusal == null ? Errors.NONE : refusal.error())
                .putInt(Handshake.WELCOME_TEXT_BYTES_AT, text.length)
                .put(Handshake.WELCOME_BYTES, text));
    }

    void ringDoorbell() {
        write(doorbell.clear());
    }

    /** Shuts down both directions. The acceptor then closes the socket and reports it. */
    void disconnect() {
        try {
            channel.shutdownOutput().shutdownInput();
        } catch (IOException e) {
            // It is closed already.
        }
    }

    private void write(ByteBuffer bytes) {
        try {
            channel.write(bytes);
        } catch (IOException e) {
            // The acceptor will read the end of the stream.
        }
    }
}
