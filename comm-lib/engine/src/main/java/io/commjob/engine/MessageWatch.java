package io.commjob.engine;

import io.commjob.channel.Errors;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Explains a send or receive that does not end. One that has waited a moment asks its peer's pod to say when that rank
 * is gone; the answer travels behind the rank's last message, so nothing that was sent is lost to it.
 */
final class MessageWatch {
    private record Watcher(int pod, int rank, int jobRank) {}

    private final Parts parts;
    private final Context context;
    private final BitSet watched = new BitSet(0);
    private final List<Watcher> watchers = new ArrayList<>();
    private final Int2ObjectHashMap<String> gone = new Int2ObjectHashMap<>();

    MessageWatch(Parts parts, Context context) {
        this.parts = parts;
        this.context = context;
    }

    void onFrame(Frame frame) {
        if (frame.type == Frame.Type.WATCH) {
            watchers.add(new Watcher(frame.pod, frame.source, frame.tag));
            return;
        }
        gone.put(frame.source, frame.failure().text());
        for (Member member : context.members) {
            failThoseWithoutPeer(member.receives);
            failThoseWithoutPeer(member.offers);
        }
    }

    /** Why a call that has no match will never get one, or null. */
    @Nullable
    Failure hopeless(Call call) {
        String how = gone.get(call.peer);
        return how == null
                ? null
                : context.lost(
                        call.jobPeer(),
                        how + ", so rank " + call.member.local.rank + "'s " + call.describe() + " cannot end");
    }

    /** Returns whether a call waits. */
    boolean tick() {
        for (int i = watchers.size() - 1; i >= 0; i--) {
            if (answer(watchers.get(i))) {
                watchers.remove(i);
            }
        }
        boolean waits = false;
        for (int i = 0; i < context.members.size(); i++) {
            waits |= examine(context.members.get(i).receives);
            waits |= examine(context.members.get(i).offers);
        }
        for (Run run = context.runs.first(); run != null; run = run.next) {
            Call call = run.calls.getFirst();
            if (!(run instanceof CollectiveRun) && !call.standsIn) {
                waits = true;
                if (parts.nowNs - run.progressNs() >= call.timeoutNs) {
                    context.fail(run.stalled(call.timedOut()));
                    break;
                }
            }
        }
        return waits;
    }

    private boolean answer(Watcher watcher) {
        String how = context.gone(watcher.jobRank);
        if (how != null) {
            Frame frame = parts.links.compose(Frame.Type.GONE, context.id, 0);
            frame.source = watcher.rank;
            parts.links.send(watcher.pod, frame, new Failure(Errors.PEER_GONE, how, watcher.jobRank));
        }
        return how != null;
    }

    private boolean examine(Chain<Call> calls) {
        for (Call call = calls.first(); call != null; call = call.next) {
            long waitedNs = parts.nowNs - call.submittedNs;
            if (waitedNs >= call.timeoutNs) {
                String peer = call.peer < 0 ? "" : " waiting for " + parts.job.describe(call.jobPeer());
                context.fail(new Failure(Errors.TIMEOUT, call.timedOut() + peer + ".", call.jobPeer()));
                return false;
            }
            if (waitedNs >= CollectiveWatch.PATIENCE_NS && call.peer >= 0 && !watched.get(call.peer)) {
                watched.set(call.peer);
                Frame frame = parts.links.compose(Frame.Type.WATCH, context.id, 0);
                frame.source = call.peer;
                frame.tag = call.jobPeer();
                parts.links.send(context.jobPodOf(call.peer), frame);
            }
        }
        return !calls.isEmpty();
    }

    private void failThoseWithoutPeer(Chain<Call> calls) {
        Call call = calls.first();
        while (call != null) {
            Call next = call.next;
            Failure failure = hopeless(call);
            if (failure != null) {
                parts.pointToPoint.withdraw(call, failure);
            }
            call = next;
        }
    }
}
