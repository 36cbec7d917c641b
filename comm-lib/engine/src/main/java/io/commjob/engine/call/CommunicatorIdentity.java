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
public final class CommunicatorIdentity {
    private static final int MAX_NAME_LENGTH = 300;

    public final long id;
    public final String name;
    final int[] jobRanks;

    private CommunicatorIdentity(long id, String name, int[] jobRanks) {
        this.id = id;
        this.name = name;
        this.jobRanks = jobRanks;
    }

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

        long groupAndTag = hash(descriptor.payload, descriptor.payloadBytes, ranks, 0);
        if (parent != null) {
            String name = parent.communicator.name;
            return new CommunicatorIdentity(
                    hash(groupAndTag, parent.communicator.id, parent.collectivesSubmitted),
                    (name.length() > MAX_NAME_LENGTH ? "..." : name) + "/" + parent.collectivesSubmitted,
                    jobRanks);
        }
        long count = creator.countCreation(groupAndTag);
        String tag = new String(descriptor.payload, (int) ranks * Integer.BYTES, (int) tagBytes, StandardCharsets.UTF_8)
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", "?");
        String name = tag.isEmpty() ? "(unnamed)" : tag;
        return new CommunicatorIdentity(
                hash(groupAndTag, 0, count), count == 1 ? name : name + " (no. " + count + ")", jobRanks);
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
