package io.commjob.sidecar.record;

import io.commjob.channel.RankRecord;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.support.MessageFormat;
import java.util.List;
import java.util.Optional;

/**
 * One call in a rank's record; {@link RankRecord} explains the fields.
 *
 * @param groupName empty if the record does not list the group
 * @param endNs 0 while it is pending
 */
public record LibraryCall(
        String operation,
        String origin,
        int kind,
        long group,
        String groupName,
        long sequenceOrTag,
        long bytes,
        List<Integer> peers,
        long startNs,
        long endNs,
        boolean failed) {

    public boolean isCollective() {
        return kind == RankRecord.KIND_COLLECTIVE;
    }

    /** The ranks that it waits for, as far as this rank knows. */
    public List<Integer> waitingFor() {
        return isCollective() ? List.of() : peers;
    }

    /** Present if only the other ranks' records can tell whom it waits for. */
    public Optional<RankGroups.Pending> pendingInGroup() {
        if (isCollective()) {
            int root = peers.isEmpty() ? -1 : peers.getFirst();
            return Optional.of(
                    new RankGroups.Pending(group, new RankGroups.Collective(sequenceOrTag, origin, bytes, root)));
        }
        return peers.isEmpty() ? Optional.of(new RankGroups.Pending(group, null)) : Optional.empty();
    }

    /** Such as "MPI_Barrier #7 on MPI_COMM_WORLD", or "MPI_Wait for MPI_Irecv from rank 3 with tag 5 on rows". */
    public String describe() {
        String what = origin.equals(operation) ? operation : operation + " for " + origin;
        String tag = sequenceOrTag < 0 ? " with any tag" : " with tag " + sequenceOrTag;
        String peer = peers.isEmpty() ? "any rank" : "rank " + peers.getFirst();
        String detail = switch (kind) {
            case RankRecord.KIND_COLLECTIVE -> " #" + sequenceOrTag;
            case RankRecord.KIND_SEND -> " to " + peer + tag;
            case RankRecord.KIND_RECEIVE -> " from " + peer + tag;
            default ->
                peers.isEmpty() ? "" : " with " + (peers.size() == 1 ? peer : "ranks " + MessageFormat.list(peers));
        };
        return what + detail + (groupName.isEmpty() ? "" : " on " + groupName);
    }
}
