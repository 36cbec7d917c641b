package io.commjob.engine;

import io.commjob.channel.Limits;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Who a new communicator is. Every member works out the same id alone, so making one takes no message. */
final class Identity {
    private static final int LONGEST_NAME = 300;

    final long id;
    final String name;
    final int[] jobRanks;

    private Identity(long id, String name, int[] jobRanks) {
        this.id = id;
        this.name = name;
        this.jobRanks = jobRanks;
    }

    static Identity of(Descriptor descriptor, LocalRank creator, @Nullable Member parent, Job job) throws Refusal {
        long ranks = descriptor.value();
        long tagBytes = descriptor.attachedBytes - ranks * Integer.BYTES;
        if (ranks < 0 || ranks > job.size || tagBytes < 0 || tagBytes > Limits.MAX_TAG_BYTES) {
            throw Refusal.invalid("A communicator needs a group of at most " + job.size + " ranks and a tag of at most "
                    + Limits.MAX_TAG_BYTES + " bytes.");
        }
        MemorySegment attachment = descriptor.attachment();
        int[] jobRanks = attachment.asSlice(0, ranks * Integer.BYTES).toArray(ValueLayout.JAVA_INT_UNALIGNED);
        checkGroup(jobRanks, creator.rank, job.size);

        long groupAndTag = hash(descriptor.attached, descriptor.attachedBytes, ranks, 0);
        if (parent != null) {
            String name = parent.context.name;
            return new Identity(
                    hash(groupAndTag, parent.context.id, parent.collectivesMade),
                    (name.length() > LONGEST_NAME ? "..." : name) + "/" + parent.collectivesMade,
                    jobRanks);
        }
        long count = creator.countCreation(groupAndTag);
        String tag = new String(
                        descriptor.attached, (int) ranks * Integer.BYTES, (int) tagBytes, StandardCharsets.UTF_8)
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
        String name = tag.isEmpty() ? "(unnamed)" : tag;
        return new Identity(hash(groupAndTag, 0, count), count == 1 ? name : name + " (no. " + count + ")", jobRanks);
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

    private static long hash(long first, long second, long third) {
        return hash(ByteBuffer.allocate(Long.BYTES).putLong(first).array(), Long.BYTES, second, third);
    }

    private static long hash(byte[] data, int length, long first, long second) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(data, 0, length);
            digest.update(ByteBuffer.allocate(16).putLong(first).putLong(second).array());
            return ByteBuffer.wrap(digest.digest()).getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java runtime has SHA-256.", e);
        }
    }
}
