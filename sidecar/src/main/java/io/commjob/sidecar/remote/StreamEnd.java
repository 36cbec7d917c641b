package io.commjob.sidecar.remote;

import io.commjob.control.protocol.Message.Remote.Step;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Base64;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;

/**
 * Carries the bytes of one local connection to and from another pod. It has one chunk in flight each way, so a slow
 * reader holds up only its own command, and a sidecar keeps at most two chunks for it.
 */
final class StreamEnd {
    private static final int CHUNK_BYTES = 16 << 10;

    private final SocketChannel channel;
    private final ControlLoop loop;
    private final BiConsumer<Step, String> toPeer;
    private final Semaphore credit = new Semaphore(1);
    private boolean started;

    /** {@code toPeer} runs on the loop, last with CLOSE. All methods run on the loop too. */
    StreamEnd(SocketChannel channel, ControlLoop loop, BiConsumer<Step, String> toPeer) {
        this.channel = channel;
        this.loop = loop;
        this.toPeer = toPeer;
    }

    void start() {
        started = true;
        RemoteSocket.answer(channel, "ok");
        Thread.startVirtualThread(this::readAll);
    }

    void write(String base64) {
        Thread.startVirtualThread(() -> {
            try {
                channel.write(ByteBuffer.wrap(Base64.getDecoder().decode(base64)));
            } catch (IOException gone) {
                // What the process wrote before it went is still to be read, so only reading ends the stream.
            } catch (IllegalArgumentException notBase64) {
                RemoteSocket.closeQuietly(channel);
            }
            send(Step.ACKNOWLEDGE, "");
        });
    }

    void acknowledged() {
        credit.release();
    }

    /** A process that still waits for its answer gets the reason. */
    void close(String reason) {
        if (!started) {
            RemoteSocket.answer(channel, "error " + reason);
        }
        RemoteSocket.closeQuietly(channel);
        credit.release();
    }

    /** It sees the end only after the last chunk has been acknowledged, so closing loses nothing. */
    private void readAll() {
        ByteBuffer chunk = ByteBuffer.allocate(CHUNK_BYTES);
        try {
            credit.acquireUninterruptibly();
            while (channel.read(chunk.clear()) >= 0) {
                send(Step.DATA, Base64.getEncoder().encodeToString(Arrays.copyOf(chunk.array(), chunk.position())));
                credit.acquireUninterruptibly();
            }
        } catch (IOException ended) {
            // The same as the end of the stream.
        }
        send(Step.CLOSE, "");
    }

    private void send(Step step, String data) {
        loop.execute(() -> toPeer.accept(step, data));
    }
}
