package io.commjob.engine.harness;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.commjob.channel.ChannelFiles;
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
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A client that checks nothing, as a faulty one in another language might be. */
public final class RawClient implements AutoCloseable {
    /** A {@link Reply#DONE}. */
    public record Answer(int request, int error, long value, long offset, String text) {}

    /** A {@link Reply#FETCH}, {@link Reply#COMBINE} or {@link Reply#DELIVER}. */
    public record Copy(short direction, long offset, long bytes, long stagingOffset) {}

    /** The copies that {@link #nextReply} has acknowledged. */
    public final List<Copy> copies = new ArrayList<>();

    /** The next submission; it is emptied once sent. */
    public final MemorySegment record = MemorySegment.ofArray(new long[Slot.BYTES / Long.BYTES]);

    public final MemorySegment file;

    private final Arena mapping = Arena.ofShared();
    private final SocketChannel socket;
    private final RingWriter submissions;
    private final RingReader replies;

    public RawClient(Path directory, int rank) throws IOException {
        this(directory, rank, Handshake.VERSION);
    }

    public RawClient(Path directory, int rank, int version) throws IOException {
        socket = SocketChannel.open(UnixDomainSocketAddress.of(ChannelFiles.socket(directory)));
        socket.write(hello(version, rank));
        ByteBuffer welcome = ByteBuffer.allocate(Handshake.WELCOME_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        socket.read(welcome);
        Path path =
                ChannelFiles.session(ChannelFiles.attempt(directory, 0), welcome.getInt(Handshake.WELCOME_SESSION_AT));
        try (FileChannel channel = FileChannel.open(path, READ, WRITE)) {
            file = channel.map(FileChannel.MapMode.READ_WRITE, 0, SessionLayout.FILE_BYTES, mapping);
        }
        submissions = new RingWriter(file, Ring.SUBMISSIONS);
        replies = new RingReader(file, Ring.REPLIES);
    }

    public static ByteBuffer hello(int version, int rank) {
        return ByteBuffer.allocate(Handshake.HELLO_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                .putInt(Handshake.HELLO_VERSION_AT, version)
                .putInt(Handshake.HELLO_RANK_AT, rank);
    }

    public RawClient withByte(int at, int value) {
        record.set(JAVA_BYTE, at, (byte) value);
        return this;
    }

    public RawClient withInt(int at, int value) {
        record.set(JAVA_INT, at, value);
        return this;
    }

    public RawClient withLong(int at, long value) {
        record.set(JAVA_LONG, at, value);
        return this;
    }

    public RawClient withOperand(int at, long lease, long offset, long bytes) {
        return withLong(at + Submission.OPERAND_LEASE_AT, lease)
                .withLong(at + Submission.OPERAND_OFFSET_AT, offset)
                .withLong(at + Submission.OPERAND_BYTES_AT, bytes);
    }

    public RawClient attach(MemorySegment data) {
        for (long offset = 0; offset < data.byteSize(); ) {
            await(() -> submissions.hasRoom(1));
            offset = submissions.publishFragment(data, offset);
        }
        return this;
    }

    /** Makes a communicator, and returns its handle. */
    public int communicator(int... ranks) {
        return (int) attach(MemorySegment.ofArray(ranks))
                .withInt(Submission.COMMUNICATOR_AT, Submission.NO_PARENT)
                .withLong(Submission.VALUE_AT, ranks.length)
                .call(Submission.CREATE)
                .value();
    }

    public long allocate(long bytes) {
        return withLong(Submission.VALUE_AT, bytes).call(Submission.ALLOCATE).value();
    }

    public void submit(short type) {
        await(() -> submissions.hasRoom(1));
        Fields fields = new Fields(Slot.BYTES);
        fields.load(record, 0);
        record.fill((byte) 0);
        submissions.publish(type, fields);
        ringDoorbell();
    }

    public Answer call(short type) {
        submit(type);
        return nextReply();
    }

    /** Acknowledges the copies that it meets on the way, without making them. */
    public Answer nextReply() {
        while (true) {
            await(replies::peek);
            Fields reply = replies.record();
            boolean done = replies.type() == Reply.DONE;
            long copy = reply.getLong(Reply.COPY_AT);
            Answer answer = new Answer(
                    reply.getInt(Reply.REQUEST_AT),
                    reply.getInt(Reply.ERROR_AT),
                    reply.getLong(Reply.VALUE_AT),
                    reply.getLong(Reply.OFFSET_AT),
                    new String(replies.payload(), 0, replies.payloadBytes(), StandardCharsets.UTF_8));
            if (!done) {
                copies.add(new Copy(
                        replies.type(), answer.offset(), answer.value(), reply.getLong(Reply.STAGING_OFFSET_AT)));
            }
            replies.advance();
            if (done) {
                return answer;
            }
            withLong(Submission.VALUE_AT, copy).submit(Submission.COPIED);
        }
    }

    public String closeReason() {
        int bytes = SessionLayout.readInt(file, SessionLayout.CLOSE_REASON_BYTES_AT);
        return new String(
                file.asSlice(SessionLayout.CLOSE_REASON_AT, bytes).toArray(JAVA_BYTE), StandardCharsets.UTF_8);
    }

    /** Disconnects without closing the session, as a killed process does. */
    @Override
    public void close() throws IOException {
        socket.close();
        mapping.close();
    }

    private void await(BooleanSupplier condition) {
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(60);
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadlineNs > 0) {
                throw new AssertionError("The engine does not answer. " + closeReason());
            }
            ringDoorbell();
            Thread.yield();
        }
    }

    private void ringDoorbell() {
        try {
            if (SessionLayout.needsDoorbell(file, SessionLayout.SIDECAR_ASLEEP_AT)) {
                socket.write(ByteBuffer.allocate(1));
            }
        } catch (IOException e) {
            // The engine has closed the socket, which the test checks itself.
        }
    }
}
