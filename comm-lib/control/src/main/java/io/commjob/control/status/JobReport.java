package io.commjob.control.status;

import io.commjob.control.support.Json.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the ranks are doing, collected on request.
 *
 * @param silent the names of the pods that did not answer in time
 * @param stacks present only if they were asked for; the rarest first
 */
public record JobReport(
        String jobName,
        AttemptStatus status,
        List<Pod> pods,
        List<String> silent,
        @MayBeAbsent @Nullable List<Stack> stacks) {

    public JobReport(String jobName, AttemptStatus status, List<Pod> pods, List<String> silent) {
        this(jobName, status, pods, silent, null);
    }

    JobReport shortened(int maxCalls, int maxStacks) {
        List<Pod> shorter = pods.stream()
                .map(pod -> new Pod(
                        pod.index(),
                        pod.name(),
                        pod.node(),
                        pod.lanes(),
                        pod.ranks().stream()
                                .map(rank -> rank.withLastCalls(maxCalls))
                                .toList()))
                .toList();
        return new JobReport(
                jobName,
                status,
                shorter,
                silent,
                stacks == null ? null : stacks.stream().limit(maxStacks).toList());
    }

    /** The ranks that have this stack. */
    public record Stack(List<Integer> ranks, String text) {}

    /** One pod's part. */
    public record Pod(int index, String name, String node, List<String> lanes, List<Rank> ranks) {}

    /**
     * One rank.
     *
     * @param exit how it ended, such as "exited with code 0", or an empty string while it lives
     * @param currentCall its longest-waiting call, such as "allreduce #7 on world", or an empty string
     * @param inCollective whether that call is a collective; a 0.1.0 sidecar does not say
     * @param waitingFor the ranks that this call needs next
     * @param collectiveMicros its time inside the collectives that have ended; the straggler has the least
     * @param recentCalls oldest first, and only if they were asked for
     * @param recorded present if it records its calls of another library, such as MPI
     * @param collectiveBytes present if it counts that library's collectives
     * @param whereabouts continues "its process", such as "is at train.py:12 in main"; present if it was asked
     */
    public record Rank(
            int rank,
            boolean attached,
            String exit,
            String currentCall,
            @MayBeAbsent @Nullable Boolean inCollective,
            long waitedMs,
            List<Integer> waitingFor,
            String lastCall,
            long collectiveMicros,
            List<Call> recentCalls,
            @MayBeAbsent @Nullable Recorded recorded,
            @MayBeAbsent @Nullable CollectiveBytes collectiveBytes,
            @MayBeAbsent @Nullable String whereabouts) {

        Rank withLastCalls(int max) {
            List<Call> last = recentCalls.subList(Math.max(0, recentCalls.size() - max), recentCalls.size());
            return new Rank(
                    rank,
                    attached,
                    exit,
                    currentCall,
                    inCollective,
                    waitedMs,
                    waitingFor,
                    lastCall,
                    collectiveMicros,
                    last,
                    recorded,
                    collectiveBytes,
                    whereabouts);
        }

        public Rank withWait(List<Integer> ranks, @Nullable String mismatch) {
            return new Rank(
                    rank,
                    attached,
                    exit,
                    currentCall,
                    inCollective,
                    waitedMs,
                    ranks,
                    lastCall,
                    collectiveMicros,
                    recentCalls,
                    recorded == null ? null : new Recorded(recorded.operation(), mismatch),
                    collectiveBytes,
                    whereabouts);
        }
    }

    /**
     * What a rank's record adds to its current call.
     *
     * @param operation such as "MPI_Recv", or an empty string if it is in no recorded call
     * @param mismatch how its collective differs from that of most members, such as "instead of MPI_Bcast"
     */
    public record Recorded(
            String operation, @MayBeAbsent @Nullable String mismatch) {}

    /**
     * One recorded call.
     *
     * @param name such as "allreduce #7 on world"
     * @param startMicros since 1970, by its node's clock
     * @param outcome "ok", "failed" or "pending"
     */
    public record Call(String name, long bytes, long startMicros, long micros, String outcome) {}
}
