package io.commjob.client;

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
}
