package io.commjob.engine.warmup;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Handshake;
import io.commjob.channel.Reply;
import io.commjob.channel.Ring;
import io.commjob.channel.RingReader;
import io.commjob.channel.RingWriter;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.CloseHelper;

/** A client that speaks the channel's protocol and has no data. One thread drives all of them, so it never blocks. */
final class SyntheticRank implements AutoCloseable {
    private final SocketChannel socket;
    private final RandomAccessFile doorbell;
    private final Arena mapping = Arena.ofConfined();
    private final MemorySegment file;
    private final RingWriter submissions;
    private final RingReader replies;
    private final Fields draft = new Fields(Slot.BYTES);
    private final ByteBuffer rings = ByteBuffer.allocateDirect(64);
    private int pending;
    private long lastValue;

    SyntheticRank(Path directory, int rank, Duration timeout) throws IOException {
        Path attempt = ChannelFiles.attempt(directory, 0);
        socket = SocketChannel.open(UnixDomainSocketAddress.of(ChannelFiles.socket(directory)));
        try {
            int session = handshake(rank, timeout);
            try (FileChannel channel = FileChannel.open(
                    ChannelFiles.session(attempt, session), StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                file = channel.map(FileChannel.MapMode.READ_WRITE, 0, SessionLayout.FILE_BYTES, mapping);
            }
            doorbell = new RandomAccessFile(ChannelFiles.doorbell(attempt).toFile(), "rw");
        } catch (IOException e) {
            socket.close();
            mapping.close();
            throw e;
        }
        submissions = new RingWriter(file, Ring.SUBMISSIONS);
        replies = new RingReader(file, Ring.REPLIES);
    }

    /** Clears the one record. Fill it in, and {@link #submit} it. */
    Fields draft() {
        draft.clear();
        return draft;
    }

    /** Takes the fragments to send ahead of the next record. */
    void attach(MemorySegment payload) throws IOException {
        for (long offset = 0; offset < payload.byteSize(); ) {
            requireRoom();
            offset = submissions.publishFragment(payload, offset);
        }
    }

    void submit(short type) throws IOException {
        draft.setInt(Submission.REQUEST_AT, pending++);
        publish(type);
    }

    /** Has the engine ring the doorbell with its next reply, as it does for a rank that has stopped polling. */
    void pretendToSleep() throws IOException {
        socket.read(rings.clear());
        SessionLayout.announceSleep(file, SessionLayout.CLIENT_ASLEEP_AT);
    }

    /** Acknowledges copies without making them, and returns whether every request has been answered. */
    boolean poll() throws IOException {
        for (; replies.peek(); replies.advance()) {
            Fields reply = replies.record();
            if (replies.type() != Reply.DONE) {
                draft().setLong(Submission.VALUE_AT, reply.getLong(Reply.COPY_AT));
                publish(Submission.COPIED);
            } else if (reply.getInt(Reply.ERROR_AT) == Errors.NONE) {
                lastValue = reply.getLong(Reply.VALUE_AT);
                pending--;
            } else {
                throw new IOException(new String(replies.payload(), 0, replies.payloadBytes(), StandardCharsets.UTF_8));
            }
        }
        return pending == 0;
    }

    long lastValue() {
        return lastValue;
    }

    @Override
    public void close() {
        CloseHelper.quietCloseAll(socket, doorbell, mapping);
    }

    private int handshake(int rank, Duration timeout) throws IOException {
        socket.write(ByteBuffer.allocate(Handshake.HELLO_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                .putInt(Handshake.HELLO_VERSION_AT, Handshake.VERSION)
                .putInt(Handshake.HELLO_RANK_AT, rank));
        socket.configureBlocking(false);
        ByteBuffer welcome = ByteBuffer.allocate(Handshake.WELCOME_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long deadlineNs = System.nanoTime() + timeout.toNanos();
        while (socket.read(welcome) >= 0 && welcome.hasRemaining() && System.nanoTime() - deadlineNs < 0) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        if (welcome.hasRemaining() || welcome.getInt(Handshake.WELCOME_ERROR_AT) != Errors.NONE) {
            throw new IOException("The engine did not open a session.");
        }
        return welcome.getInt(Handshake.WELCOME_SESSION_AT);
    }

    private void publish(short type) throws IOException {
        requireRoom();
        submissions.publish(type, draft);
        if (SessionLayout.needsDoorbell(file, SessionLayout.SIDECAR_ASLEEP_AT)) {
            doorbell.write(0);
        }
    }

    /** The engine asks for fewer copies at a time than the ring has slots. */
    private void requireRoom() throws IOException {
        if (!submissions.hasRoom(1)) {
            throw new IOException("The engine does not read its submissions.");
        }
    }
}
