package io.commjob.control.protocol;

import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json.MayBeAbsent;
import io.commjob.control.support.MessageFormat;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The messages between the sidecars and their coordinator; {@link MessageCodec} has the encoding and the size limits.
 *
 * <pre>
 * sidecar                        coordinator
 *        ◀── Challenge
 *        ──▶ Response            each side proves that it holds the job's secret
 *        ◀── Welcome
 *        ──▶ Join                may be answered with Refused
 *        ◀── Roster              once every pod has joined
 *        ──▶ LinkResults         with a node check, and answered with LinksPassed
 *        ──▶ Heartbeat, Fault, FaultReply, Done, ReportReply
 *        ◀── Ping, FaultQuery, ReportRequest, Drain, then End, then Relay
 *        ◀─▶ Remote              with launch Once, until CommandEnded
 * </pre>
 */
public sealed interface Message {
    /** Changes whenever two builds could not work together in one job. */
    int PROTOCOL = 1;

    /** Opens a connection. */
    record Challenge(String nonce) implements Message {}

    /** The sidecar's proof, and its own challenge. */
    record Response(String nonce, String proof) implements Message {}

    /** The coordinator's proof. */
    record Welcome(String proof) implements Message {}

    /**
     * Asks to join an attempt.
     *
     * @param answersFaultQuery false from a 0.1.0 sidecar, which would drop the connection at that message
     * @param degraded why the pod does not use the RDMA that it prefers
     * @param failure why the pod cannot take part at all
     * @param checkFailure how the node check's command has failed
     * @param helper whether the attempt can succeed while this pod's ranks still run
     */
    record Join(
            int attempt,
            int index,
            JobParameters terms,
            Peer peer,
            boolean answersFaultQuery,
            @MayBeAbsent @Nullable String degraded,
            @MayBeAbsent @Nullable Cause failure,
            @MayBeAbsent @Nullable Cause checkFailure,
            boolean helper)
            implements Message {

        public Join(
                int attempt,
                int index,
                JobParameters terms,
                Peer peer,
                boolean answersFaultQuery,
                @Nullable String degraded,
                @Nullable Cause failure) {
            this(attempt, index, terms, peer, answersFaultQuery, degraded, failure, null, false);
        }

        public Join failing(Cause cause) {
            return new Join(attempt, index, terms, peer, answersFaultQuery, degraded, cause, checkFailure, helper);
        }

        public Join with(@Nullable Cause checkFailure, boolean helper) {
            return new Join(attempt, index, terms, peer, answersFaultQuery, degraded, failure, checkFailure, helper);
        }
    }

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

    /** The sidecar retries until it is admitted or gets another order. */
    record Refused(String reason) implements Message {}

    /** Every pod by index. The attempt's data token derives from the secret and the salt, so it is never sent. */
    record Roster(String salt, List<Peer> peers) implements Message {}

    /**
     * A sidecar's heartbeat.
     *
     * @param slowLanes those of its lanes that use neither RDMA nor shared memory
     * @param callFailed whether the last call of any of its ranks has failed
     * @param degraded a sentence, if NCCL does not use the pod's RDMA device
     * @param separateWorlds a sentence, if a rank uses a training framework and has joined no world of all ranks
     */
    record Heartbeat(
            boolean attached,
            List<String> lanes,
            List<String> slowLanes,
            long longestWaitMs,
            boolean callFailed,
            @MayBeAbsent @Nullable String degraded,
            @MayBeAbsent @Nullable String separateWorlds)
            implements Message {
        public static final Heartbeat EMPTY = new Heartbeat(false, List.of(), List.of(), 0, false, null, null);
    }

    /** The coordinator's heartbeat. */
    record Ping() implements Message {}

    /**
     * A fault in a pod. The coordinator decides whether it is the first cause.
     *
     * @param blamedRank if a rank exited after a failed call, the rank that the call waited for
     * @param timedOut whether that call timed out
     * @param callError that call's error message
     */
    record Fault(
            Cause cause,
            @MayBeAbsent @Nullable Integer blamedRank,
            boolean timedOut,
            @MayBeAbsent @Nullable String callError)
            implements Message {
        public static Fault of(Cause cause) {
            return new Fault(cause, null, false, null);
        }
    }

    /**
     * Asks a pod that another pod blames to send its own faults, and then a {@link FaultReply}.
     *
     * @param rank the blamed rank, or -1 if a link to the pod broke
     * @param timedOut whether a call timed out waiting for that rank; if not, the rank has left the communicator
     */
    record FaultQuery(int rank, boolean timedOut) implements Message {
        public static final FaultQuery LIVENESS = new FaultQuery(-1, false);

        /** How long the pod waits at most for the exit of that rank before it replies. */
        public static final Duration EXIT_TIMEOUT = Duration.ofMillis(2500);
    }

    /** The pod is alive, and has reported every fault that it knows of. */
    record FaultReply() implements Message {}

    /** All of the pod's processes have ended. It gives their totals if the job's MPI collectives may use the sidecar. */
    record Done(@MayBeAbsent @Nullable CollectiveBytes collectiveBytes) implements Message {
        public Done() {
            this(null);
        }
    }

    /** Asks what the pod's ranks are doing, with up to {@code recentCalls} calls for each. */
    record ReportRequest(
            long id, int recentCalls, @MayBeAbsent @Nullable Depth depth) implements Message {
        /** How much more to find out. */
        public enum Depth {
            /** Where each rank stands in the user's code. */
            WHEREABOUTS,
            /** Also the whole stacks. */
            STACKS
        }
    }

    /**
     * Answers the {@link ReportRequest} of the same id.
     *
     * @param groups those of the ranks that record their calls
     * @param ncclVerdict what NCCL's own RAS service finds wrong
     */
    record ReportReply(
            long id,
            JobReport.Pod pod,
            @MayBeAbsent @Nullable List<RankGroups> groups,
            @MayBeAbsent @Nullable List<JobReport.Stack> stacks,
            @MayBeAbsent @Nullable String ncclVerdict)
            implements Message {
        public ReportReply(long id, JobReport.Pod pod, @Nullable List<RankGroups> groups) {
            this(id, pod, groups, null, null);
        }
    }

    /** In a flexible job: the pod has told its ranks to start. */
    record Started() implements Message {}

    /** What the pod has measured on its links. */
    record LinkResults(List<Link> links) implements Message {
        /** The best time for one message to the pod of this index and its acknowledgement; negative if none came. */
        public record Link(int peer, long micros) {}
    }

    /** All links are good, so the ranks may start. */
    record LinksPassed() implements Message {}

    /** Send the ranks SIGTERM, but keep serving their calls. */
    record Drain(Cause cause) implements Message {}

    /**
     * The attempt is over: aborted if there is a cause, and a success if not.
     *
     * @param report what to answer before the ranks are stopped
     */
    record End(
            @MayBeAbsent @Nullable Cause cause,
            @MayBeAbsent @Nullable ReportRequest report) implements Message {
        public End(@Nullable Cause cause) {
            this(cause, null);
        }
    }

    /** The text of the operator's next order, which pod 0 has received first. */
    record Relay(String order) implements Message {}

    /** Between a pod's MPI process manager and the coordinator. A job that calls no MPI sends none of these. */
    sealed interface Exchange extends Message {
        /** Stores values under their keys. */
        record Put(List<Entry> entries) implements Exchange {}

        /** Asks for a key's value. With {@code await}, the answer to a missing key comes once it is put. */
        record Get(String key, boolean await) implements Exchange {}

        /** Answers a {@link Get}. The entries lack the key if it has no value, and may hold other keys too. */
        record Values(String key, List<Entry> entries) implements Exchange {}

        /**
         * Some of a pod's ranks enter the barrier with this name and these members.
         *
         * @param members the barrier's ranks, such as {@code 0-3,8}
         * @param ranks those that enter it now
         * @param data what they give to all members, or an empty string
         */
        record Arrive(long id, String name, String members, String ranks, String data) implements Exchange {}

        /**
         * All members have entered a barrier.
         *
         * @param ids those of this pod's arrivals
         * @param serial is the same for all members, and differs from that of every other barrier
         */
        record Release(List<Long> ids, long serial, List<String> data) implements Exchange {}

        /** The job uses MPI, so each pod is to send an {@link Exited} for each rank that has exited or will. */
        record WatchExits() implements Exchange {}

        /** A rank has exited with code 0. */
        record Exited(int rank) implements Exchange {}

        /** A rank has aborted, or ended without MPI_Finalize. Its {@link Fault} follows. */
        record Left(int rank) implements Exchange {}

        /** A key and its value. */
        record Entry(String key, String value) {}
    }

    /**
     * A step of the stream between a remote-start agent and its command. The coordinator passes it on, but only in a
     * job with launch Once.
     *
     * @param pod on the way to the coordinator, the receiver's index; on the way from it, the sender's
     * @param end the receiving end: the agent's has an even number, which its pod chooses, and the command's the next
     * @param data for DATA, bytes in Base64; for CLOSE, the reason if the stream was never accepted
     */
    record Remote(int pod, long end, Step step, String data) implements Message {
        /** How many ends one pod may have at a time. */
        public static final int MAX_STREAMS = 1024;

        /** OPEN is answered with ACCEPT or CLOSE, and each DATA with ACKNOWLEDGE before the next is sent. */
        public enum Step {
            OPEN,
            ACCEPT,
            DATA,
            ACKNOWLEDGE,
            CLOSE
        }
    }

    /** With launch Once: the first pod's processes have ended, so the other pods stop theirs. */
    record CommandEnded() implements Message {}
}
