package io.commjob.client;

import io.commjob.channel.Fields;
import io.commjob.channel.Reply;

/**
 * A message that was received or probed.
 *
 * @param source the sender's rank in the communicator
 * @param count the message's length in elements
 */
public record Status(int source, int tag, DataType type, long count) {
    /** The message's length in bytes. */
    public long bytes() {
        return count * type.bytes();
    }

    static Status of(Fields reply) {
        DataType type = DataType.of(reply.getInt(Reply.ELEMENT_AT));
        long count = reply.getLong(Reply.VALUE_AT) / type.bytes();
        return new Status(reply.getInt(Reply.SOURCE_AT), reply.getInt(Reply.TAG_AT), type, count);
    }
}
