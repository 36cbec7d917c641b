package io.commjob.sidecar.record;

import io.commjob.control.protocol.RankGroups;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The calls in a rank's record at one moment.
 *
 * @param rank the number by which the other records name it
 * @param pending the oldest first
 * @param finished in the order in which they ended
 */
public record RecordedRank(
        int rank,
        List<RankGroups.Group> groups,
        Map<Long, String> groupNames,
        List<LibraryCall> pending,
        List<LibraryCall> finished,
        long collectiveNs) {

    /** The call that has waited longest. */
    public Optional<LibraryCall> current() {
        return pending.stream().findFirst();
    }

    public Optional<LibraryCall> last() {
        List<LibraryCall> calls = pending.isEmpty() ? finished : pending;
        return calls.isEmpty() ? Optional.empty() : Optional.of(calls.getLast());
    }

    public RecordedRank withoutPending() {
        return new RecordedRank(rank, groups, groupNames, List.of(), finished, collectiveNs);
    }
}
