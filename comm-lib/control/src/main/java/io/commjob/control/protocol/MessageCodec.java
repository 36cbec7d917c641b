package io.commjob.control.protocol;

import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** A {@link Message} on the wire: its length in 4 big-endian bytes, its type in one, then that many bytes of JSON. */
public final class MessageCodec {
    /** The longest message from a peer that has not yet proved the secret. */
    public static final int MAX_HANDSHAKE_BYTES = 256;

    /** The longest message from a sidecar to the coordinator: a report with recent calls. */
    public static final int MAX_SIDECAR_BYTES = 4 << 20;

    /** The longest message from the coordinator: the roster of 8,192 pods at 2 KiB each. */
    public static final int MAX_COORDINATOR_BYTES = 16 << 20;

    private static final int HEADER_BYTES = 5;

    /** A message's index in this list is its type on the wire, so add new ones at the end. */
    private static final List<Class<? extends Message>> TYPES = List.of(
            Message.Challenge.class,
            Message.Response.class,
            Message.Welcome.class,
            Message.Join.class,
            Message.Refused.class,
            Message.Roster.class,
            Message.Heartbeat.class,
            Message.Ping.class,
            Message.Fault.class,
            Message.Done.class,
            Message.ReportRequest.class,
            Message.ReportReply.class,
            Message.Drain.class,
            Message.End.class,
            Message.FaultQuery.class,
            Message.FaultReply.class,
            Message.Relay.class,
            Message.Exchange.Put.class,
            Message.Exchange.Get.class,
            Message.Exchange.Values.class,
            Message.Exchange.Arrive.class,
            Message.Exchange.Release.class,
            Message.Exchange.WatchExits.class,
            Message.Exchange.Exited.class,
            Message.Exchange.Left.class,
            Message.Remote.class,
            Message.CommandEnded.class,
            Message.Started.class,
            Message.LinkResults.class,
            Message.LinksPassed.class);

    private MessageCodec() {}

    public static byte[] encode(Message message) {
        byte[] json = Json.write((Record) message);
        return ByteBuffer.allocate(HEADER_BYTES + json.length)
                .putInt(json.length)
                .put((byte) TYPES.indexOf(message.getClass()))
                .put(json)
                .array();
    }

    /** Reads one message. Anything but a valid one within the limit is a {@link ControlException}. */
    public static Message read(InputStream in, int limitBytes) throws IOException {
        ByteBuffer header = ByteBuffer.wrap(readExactly(in, HEADER_BYTES));
        long length = Integer.toUnsignedLong(header.getInt());
        int type = Byte.toUnsignedInt(header.get());
        if (length > limitBytes) {
            throw new ControlException("a control message of " + length + " bytes is over the limit of " + limitBytes);
        }
        if (type >= TYPES.size()) {
            throw new ControlException("a control message has the unknown type " + type);
        }
        return Json.read(readExactly(in, (int) length), TYPES.get(type));
    }

    private static byte[] readExactly(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException("the connection was closed");
        }
        return bytes;
    }
}
