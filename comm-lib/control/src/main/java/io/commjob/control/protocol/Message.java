package io.commjob.control.protocol;

import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json.MayBeAbsent;
import io.commjob.control.support.MessageFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What sidecars and their coordinator say to each other; {@link MessageCodec} has the encoding and the size limits.
 *
 * <pre>
 * member                         coordinator
 *        ◀── Challenge
 *        ──▶ Response            each side proves that it holds the job's secret
 *        ◀── Welcome
 *        ──▶ Join                or Refused comes back
 *        ◀── Roster              once every pod has joined
 *        ──▶ Heartbeat, Fault, Done, ReportReply
 *        ◀── Ping, ReportRequest, Drain, then End
 * </pre>
 */
public sealed interface Message {
    /** Changes whenever sidecars of two builds could not work together. */
    int PROTOCOL = 1;

    /** Opens a connection. */
    record Challenge(String nonce) implements Message {}

    /** The member's proof, and its own challenge. */
    record Response(String nonce, String proof) implements Message {}

    /** The coordinator's proof. */
    record Welcome(String proof) implements Message {}

    /**
     * Asks for a place in an attempt.
     *
     * @param degraded why the pod does without the RDMA that it would prefer
     * @param failure why the pod cannot take part at all
     */
    record Join(
            int attempt,
            int index,
            JobParameters terms,
            Peer peer,
            @MayBeAbsent @Nullable String degraded,
            @MayBeAbsent @Nullable Cause failure)
            implements Message {}

    /** What all pods must agree on. */
    record JobParameters(int protocol, int pods, int worldSize, String backend, String algorithms) {
        public static JobParameters of(SidecarSettings settings) {
            PodShape shape = settings.shape();
            return new JobParameters(
                    PROTOCOL,
                    shape.pods(),
                    shape.worldSize(),
                    settings.transport().backend().name(),
                    settings.algorithms());
        }
    }

    /**
     * One pod of the roster.
     *
     * @param transportAddress opaque bytes, in Base64
     */
    record Peer(String name, String role, String node, String host, int firstRank, int ranks, String transportAddress) {
        public String describe() {
            return MessageFormat.pod(name, node, firstRank, ranks);
        }
    }

    /** Not now: the member tries again until it has another order. */
    record Refused(String reason) implements Message {}

    /** Every pod by index. The attempt's data token derives from the secret and the salt, so it is never sent. */
    record Roster(String salt, List<Peer> peers) implements Message {}

    /**
     * A member's sign of life.
     *
     * @param slowLanes those of its lanes that use neither RDMA nor shared memory
     */
    record Heartbeat(boolean attached, List<String> lanes, List<String> slowLanes, long longestWaitMs)
            implements Message {
        public static final Heartbeat EMPTY = new Heartbeat(false, List.of(), List.of(), 0);
    }

    /** The coordinator's sign of life. */
    record Ping() implements Message {}

    /**
     * Something went wrong in a pod; the coordinator decides whether it came first.
     *
     * @param blamedRank the rank for want of which a call of the failed rank had just failed
     * @param callError what that call failed with
     */
    record Fault(
            Cause cause,
            @MayBeAbsent @Nullable Integer blamedRank,
            @MayBeAbsent @Nullable String callError) implements Message {}

    /** All of the pod's processes have ended. */
    record Done() implements Message {}

    /** Asks what the pod's ranks are doing, with up to {@code recentCalls} calls for each. */
    record ReportRequest(long id, int recentCalls) implements Message {}

    /** Answers the {@link ReportRequest} of the same id. */
    record ReportReply(long id, JobReport.Pod pod) implements Message {}

    /** Give the ranks SIGTERM, but go on serving them. */
    record Drain(Cause cause) implements Message {}

    /** The attempt is over: aborted if there is a cause, and a success if not. */
    record End(@MayBeAbsent @Nullable Cause cause) implements Message {}
}
