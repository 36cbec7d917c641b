package io.commjob.engine.call;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.commjob.channel.CallLog;
import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.RecordedCall.Outcome;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.base.Operation;
import io.commjob.engine.channel.ClientSession;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.channel.LocalRank;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** This pod's pending calls. It starts each call, writes its one reply, and records it for traces and metrics. */
public final class CallTable {
    private static final long MAX_TIMEOUT_NS = TimeUnit.DAYS.toNanos(3650);
    private static final Comparator<Call> OLDEST_FIRST =
            Comparator.comparingLong((Call call) -> -call.waitedNs()).thenComparingLong(call -> call.recorderEntry);

    public final CallStatistics statistics = new CallStatistics();
    final ObjectPool<Call> pool = new ObjectPool<>(1024, () -> new Call(this));
    final LoopClock clock;

    private final EngineConfig config;
    private final EngineListener listener;
    private final List<FlightRecorder> recorders;
    private final Long2ObjectHashMap<Call> pending = new Long2ObjectHashMap<>();
    private final List<Call> overdue = new ArrayList<>();
    private volatile boolean seenCall;

    public CallTable(EngineConfig config, LoopClock clock, EngineListener listener) {
        this.config = config;
        this.clock = clock;
        this.listener = listener;
        recorders = Stream.generate(FlightRecorder::new).limit(config.ranks()).toList();
    }

    /** A call to fill in and check. Then either {@link #accept} or release it. */
    public Call begin(ClientSession session, Member member, Descriptor descriptor) {
        Call call = acquire(member, false);
        long timeoutMs = descriptor.timeoutMs();
        long timeoutNs = timeoutMs > 0 ? MILLISECONDS.toNanos(timeoutMs) : NANOSECONDS.convert(config.timeout());
        call.session = session;
        call.request = descriptor.request();
        call.submittedNs = clock.nowNs();
        call.timeoutNs = Math.min(MAX_TIMEOUT_NS, timeoutNs);
        return call;
    }

    /** The target's side of a put or get, which pins the region's memory. */
    public Call beginPassive(Member owner, int operation, Operand region) {
        Call call = acquire(owner, true);
        call.operation = operation;
        call.peer = -1;
        (operation == Operation.PUT ? call.output : call.input).share(region);
        return call;
    }

    /** From here on the call must succeed or fail. */
    public void accept(Call call) {
        pending.put(key(call.session, call.request), call);
        call.member.pendingCalls++;
        noteCall();
        call.recorderEntry = recorder(call.member.local.rank).begin(call);
    }

    /** Any thread may ask. */
    public boolean hasSeenCall() {
        return seenCall;
    }

    /** Takes an entry of a {@link CallLog}. */
    public void recordLogged(Member member, Fields entry) {
        noteCall();
        int kind = entry.getInt(CallLog.KIND_AT);
        if (kind >= 0 && Operation.isCollective(kind)) {
            recorder(member.local.rank).addLogged(member, kind, entry);
        }
    }

    /** Takes how much one kind's totals in a {@link CallLog} have grown. */
    public void countLogged(LocalRank rank, int kind, Fields growth) {
        statistics.addLogged(kind, growth);
        recorder(rank.rank).addCollectiveNs(growth.getLong(CallLog.TOTAL_NS_AT));
    }

    public @Nullable Call find(ClientSession session, int request) {
        return pending.get(key(session, request));
    }

    public @Nullable Call oldestPending(Member member) {
        Stream<Call> own = pending().stream().filter(call -> call.member == member);
        return member.pendingCalls == 0 ? null : own.min(OLDEST_FIRST).orElseThrow();
    }

    public Collection<Call> pending() {
        return pending.values();
    }

    /** Times out the overdue calls, the oldest first, and returns whether any call is pending. */
    public boolean tick() {
        // A time-out removes calls from the map, so they are collected first. A stream would allocate on every tick.
        for (Call call : pending.values()) {
            if (call.isOverdue()) {
                overdue.add(call);
            }
        }
        overdue.sort(OLDEST_FIRST);
        for (int i = 0; i < overdue.size(); i++) {
            if (overdue.get(i).isOverdue()) {
                overdue.get(i).expire();
            }
        }
        overdue.clear();
        return !pending.isEmpty();
    }

    public FlightRecorder recorder(int jobRank) {
        return recorders.get(jobRank - config.firstRank());
    }

    void replySuccess(Call call) {
        Fields reply = end(call, Outcome.COMPLETED);
        statistics.completed(call.operation, call.bytes(), call.waitedNs());
        reply.setLong(Reply.VALUE_AT, call.resultBytes);
        reply.setLong(Reply.OFFSET_AT, call.sequence);
        reply.setInt(Reply.SOURCE_AT, call.peer);
        reply.setInt(Reply.TAG_AT, call.tag);
        reply.setInt(Reply.ELEMENT_AT, call.signature.typeCode);
        call.session.replies.post(Reply.DONE, null);
    }

    void replyFailure(Call call, Failure failure, int flags) {
        if (call.replied) {
            return;
        }
        if (failure.error() != Errors.CANCELLED) {
            statistics.failed(call.operation);
        }
        if (failure.concernsJob()) {
            listener.callFailed(
                    call.member.local.rank, failure.culprit(), failure.error() == Errors.TIMEOUT, failure.text());
        }
        end(call, Outcome.FAILED).setInt(Reply.FLAGS_AT, flags);
        call.session.replies.post(Reply.DONE, failure);
    }

    private void noteCall() {
        if (!seenCall) {
            seenCall = true;
        }
    }

    private Call acquire(Member member, boolean passive) {
        Call call = pool.acquire();
        call.member = member;
        call.passive = passive;
        call.replied = passive;
        call.signature.clear();
        call.pipeline = null;
        call.onTimeout = null;
        call.inPlace = false;
        call.canCombine = false;
        call.unmatched = false;
        call.resultBytes = 0;
        return call;
    }

    /** Records how the call has ended, and returns the draft of its reply. */
    private Fields end(Call call, Outcome outcome) {
        call.replied = true;
        pending.remove(key(call.session, call.request));
        call.member.pendingCalls--;
        recorder(call.member.local.rank).end(call, outcome, clock.nowNs());
        return call.session.replies.draft(call.request);
    }

    private static long key(ClientSession session, int request) {
        return (long) session.id << Integer.SIZE | Integer.toUnsignedLong(request);
    }
}
