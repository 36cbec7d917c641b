package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.status.Cause;
import io.commjob.control.support.Text;
import io.commjob.engine.api.EngineListener;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.Log;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** Reports this pod's faults to the coordinator, and answers its fault queries. Engine events move to the loop. */
final class FaultReporter implements EngineListener {
    final RankHistory history;
    private final LocalPod pod;
    private final ControlLoop loop;
    private final IntFunction<Message.Peer> roster;
    private final Consumer<Message> coordinator;
    private final Set<Integer> awaitedExits = new HashSet<>();

    FaultReporter(LocalPod pod, ControlLoop loop, IntFunction<Message.Peer> roster, Consumer<Message> coordinator) {
        this.history = new RankHistory(pod, System::nanoTime);
        this.pod = pod;
        this.loop = loop;
        this.roster = roster;
        this.coordinator = coordinator;
    }

    void report(Cause.Kind kind, String message) {
        coordinator.accept(Message.Fault.of(pod.cause(kind, message)));
    }

    /** Returns the ranks that ended with the process. */
    List<Integer> exited(ProcessExit exit) {
        List<Integer> ranks = history.exited(exit);
        if (exit.failed()) {
            Message.Fault fault = history.faultOf(exit);
            Log.warn(fault.cause().message());
            coordinator.accept(fault);
        }
        ranks.forEach(this::replyIfAwaited);
        return ranks;
    }

    /**
     * Delays the reply while the rank's exit is expected: it has left its communicator, or it has failed or is waiting
     * in a call itself. Its exit then reaches the coordinator first, and tells whether it is a culprit or a victim.
     */
    void answer(Message.FaultQuery query, boolean rankIsInCall) {
        // A call that has just failed is in neither the engine's snapshot nor the history until its event has run.
        loop.execute(() -> {
            int rank = query.rank();
            awaitedExits.add(rank);
            boolean running =
                    pod.settings().shape().holds(rank) && history.exitOf(rank).isEmpty();
            if (running && (!query.timedOut() || rankIsInCall || history.isLikelyToExit(rank))) {
                loop.after(Message.FaultQuery.EXIT_TIMEOUT, () -> replyIfAwaited(rank));
            } else {
                replyIfAwaited(rank);
            }
        });
    }

    private void replyIfAwaited(int rank) {
        if (awaitedExits.remove(rank)) {
            coordinator.accept(new Message.FaultReply());
        }
    }

    @Override
    public void sessionLost(int rank) {
        loop.execute(() -> history.sessionLost(rank));
    }

    @Override
    public void callFailed(int rank, int culprit, boolean timedOut, String reason) {
        loop.execute(() -> {
            if (history.callFailed(rank, culprit, timedOut, reason)) {
                Log.warn("a call of rank " + rank + " failed: " + reason);
            }
        });
    }

    @Override
    public void linkFailed(int enginePod, String reason) {
        loop.execute(() -> {
            int index = enginePod + PodEngine.podsWithoutEngine(roster.apply(0));
            Message.Peer peer = roster.apply(index);
            String message =
                    "the data link between " + pod.describe() + " and " + peer.describe() + " failed: " + reason;
            coordinator.accept(Message.Fault.of(Cause.ofPod(Cause.Kind.LINK_FAILED, message, index, peer.name())));
        });
    }

    @Override
    public void crashed(Throwable cause) {
        String message = "the sidecar of " + pod.describe() + " failed: " + Text.clip(cause.toString(), 400);
        loop.execute(() -> report(Cause.Kind.SIDECAR_LOST, message));
        Log.warn("the engine failed", cause);
    }
}
