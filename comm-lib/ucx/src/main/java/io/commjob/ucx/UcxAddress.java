package io.commjob.ucx;

import io.commjob.engine.api.TransportException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/**
 * A transport's entry in the roster.
 *
 * @param id random, so new in each attempt; UCX shows it to the listener before a connection is accepted
 */
record UcxAddress(long id, InetSocketAddress listener) {
    byte[] encode() {
        byte[] host = listener.getAddress().getAddress();
        return ByteBuffer.allocate(Long.BYTES + Character.BYTES + host.length)
                .putLong(id)
                .putChar((char) listener.getPort())
                .put(host)
                .array();
    }

    static UcxAddress decode(int peer, byte[] bytes) {
        try {
            ByteBuffer buffer = ByteBuffer.wrap(bytes);
            long id = buffer.getLong();
            int port = buffer.getChar();
            byte[] host = new byte[buffer.remaining()];
            buffer.get(host);
            return new UcxAddress(id, new InetSocketAddress(InetAddress.getByAddress(host), port));
        } catch (BufferUnderflowException | UnknownHostException e) {
            throw new TransportException("The roster's address for pod " + peer + " is not a UCX address.", e);
        }
    }

    @Override
    public String toString() {
        return listener.getAddress().getHostAddress() + " port " + listener.getPort();
    }
}
