package io.commjob.engine.call;

import io.commjob.channel.Limits;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.channel.LocalRank;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** A new communicator's id, name and group. Every member computes the same id, so creating one takes no message. */
@SuppressWarnings("ArrayRecordComponent") // Identities are never compared.
public record CommunicatorIdentity(long id, String name, int[] jobRanks) {
    private static final int MAX_NAME_LENGTH = 300;

    public static CommunicatorIdentity of(Descriptor descriptor, LocalRank creator, @Nullable Member parent, Job job)
            throws Refusal {
        long ranks = descriptor.value();
        long tagBytes = descriptor.payloadBytes - ranks * Integer.BYTES;
        if (ranks < 0 || ranks > job.size || tagBytes < 0 || tagBytes > Limits.MAX_TAG_BYTES) {
            throw Refusal.invalid("A communicator needs a group of at most " + job.size + " ranks and a tag of at most "
                    + Limits.MAX_TAG_BYTES + " bytes.");
        }
        MemorySegment payload = MemorySegment.ofArray(descriptor.payload);
        int[] jobRanks = payload.asSlice(0, ranks * Integer.BYTES).toArray(ValueLayout.JAVA_INT_UNALIGNED);
        checkGroup(jobRanks, creator.rank, job.size);

        if (parent != null) {
            String name = parent.communicator.name;
            return new CommunicatorIdentity(
                    hash(descriptor, parent.communicator.id, parent.collectivesCalled()),
                    (name.length() > MAX_NAME_LENGTH ? "..." : name) + "/" + parent.collectivesCalled(),
                    jobRanks);
        }
        long count = creator.countCreation(hash(descriptor, 0, 0));
        String tag = new String(descriptor.payload, (int) ranks * Integer.BYTES, (int) tagBytes, StandardCharsets.UTF_8)
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
        String name = tag.isEmpty() ? "(unnamed)" : tag;
        return new CommunicatorIdentity(
                hash(descriptor, 0, count), count == 1 ? name : name + " (no. " + count + ")", jobRanks);
    }

    private static void checkGroup(int[] jobRanks, int creator, int size) throws Refusal {
        BitSet seen = new BitSet();
        for (int rank : jobRanks) {
            if (rank < 0 || rank >= size || seen.get(rank)) {
                throw Refusal.invalid("The group has rank " + rank + " twice, or the job has no such rank.");
            }
            seen.set(rank);
        }
        if (!seen.get(creator)) {
            throw Refusal.invalid("Rank " + creator + " is not in the group: only members make a communicator.");
        }
    }

    /** Hashes the descriptor's group and tag, the parent's id, and a number that tells equal ones apart. */
    private static long hash(Descriptor descriptor, long parent, long number) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(descriptor.payload, 0, descriptor.payloadBytes);
            ByteBuffer numbers = ByteBuffer.allocate(3 * Long.BYTES);
            digest.update(numbers.putLong(descriptor.value())
                    .putLong(parent)
                    .putLong(number)
                    .array());
            return ByteBuffer.wrap(digest.digest()).getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java runtime has SHA-256.", e);
        }
    }
}
