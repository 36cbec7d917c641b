package io.commjob.transport;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * What an attempt's token puts on the wire: a proof for each pair of members, and a mask on every tag. Tag matching
 * looks at no sender, so the mask is what keeps another attempt's messages from ever matching.
 */
public final class AttemptKey {
    public static final int PROOF_BYTES = 32;

    private final byte[] token;
    private final long tagMask;

    public AttemptKey(byte[] token) {
        this.token = token.clone();
        this.tagMask = ByteBuffer.wrap(sha256().digest(token)).getLong() & Long.MAX_VALUE;
    }

    /** The tag on the wire. It stays non-negative, which leaves the negative ones to the transport itself. */
    public long wireTag(long tag) {
        if (tag < 0) {
            throw new IllegalArgumentException("A tag must not be negative, and this one is " + tag + ".");
        }
        return tag ^ tagMask;
    }

    /** Shows one member that another holds the token, without giving the token to whoever answers at an address. */
    public byte[] proof(long senderId, long receiverId) {
        MessageDigest digest = sha256();
        digest.update(ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(senderId)
                .putLong(receiverId)
                .array());
        return digest.digest(token);
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java runtime has SHA-256.", e);
        }
    }
}
