package io.commjob.control.protocol;

import io.commjob.control.support.Json.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a rank has come in each group of another library. Its own pod cannot tell whom a collective waits for, so the
 * coordinator compares these.
 *
 * @param pending present if the rank's current call names no rank, and so waits for members of a group
 */
public record RankGroups(
        int rank, List<Group> groups, @MayBeAbsent @Nullable Pending pending) {
    /**
     * A group that the rank belongs to.
     *
     * @param entered the sequence number of the last collective that the rank has entered
     */
    public record Group(long id, int size, long entered) {}

    /**
     * The current call.
     *
     * @param group its group's id, or 0 if it may wait for any rank of the job
     * @param collective absent if the call is none
     */
    public record Pending(long group, @MayBeAbsent @Nullable Collective collective) {}

    /**
     * What the members' calls must agree on.
     *
     * @param root -1 if there is none
     */
    public record Collective(long sequence, String operation, long bytes, int root) {}
}
