package io.commjob.transport;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * Derives two things from an attempt's token: a proof for each pair of pods, and a mask for every tag. Tag matching
 * ignores the sender, so only the mask keeps another attempt's messages from matching.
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

    /** Proves to the receiver that the sender has the token, without revealing the token. */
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
