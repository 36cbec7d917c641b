package io.commjob.engine.call;

import io.commjob.channel.CallLog;
import io.commjob.channel.Fields;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.RecordedCall.Outcome;
import io.commjob.engine.base.Operation;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A rank's last calls. It is always on, so it only copies a few words. */
public final class FlightRecorder {
    private static final int MAX_CALLS = 256;

    private static final class Entry {
        String communicator = "";
        int operation;
        int peer;
        long sequenceOrTag;
        long bytes;
        long startNs;
        long endNs;
        Outcome outcome = Outcome.PENDING;

        String name() {
            return Operation.isCollective(operation)
                    ? Operation.describeCollective(operation, sequenceOrTag, communicator)
                    : Operation.describeMessage(operation, peer, sequenceOrTag, communicator);
        }
    }

    private final List<Entry> entries =
            Stream.generate(Entry::new).limit(MAX_CALLS).toList();
    private long count;
    private long collectiveNs;
    private boolean lastFailed;

    /** Returns the entry's number. */
    long begin(Call call) {
        Entry entry = entry(count);
        entry.communicator = call.member.communicator.name;
        entry.operation = call.operation;
        entry.peer = call.jobPeer();
        entry.sequenceOrTag = Operation.isCollective(call.operation) ? call.sequence : call.tag;
        entry.bytes = call.bytes();
        entry.startNs = call.submittedNs;
        entry.outcome = Outcome.PENDING;
        return count++;
    }

    void end(Call call, Outcome outcome, long nowNs) {
        lastFailed = outcome == Outcome.FAILED;
        if (Operation.isCollective(call.operation)) {
            collectiveNs += nowNs - call.submittedNs;
        }
        if (count - call.recorderEntry <= MAX_CALLS) {
            entry(call.recorderEntry).outcome = outcome;
            entry(call.recorderEntry).endNs = nowNs;
        }
    }

    void addLogged(Member member, int kind, Fields logged) {
        lastFailed = false;
        Entry entry = entry(count++);
        entry.communicator = member.communicator.name;
        entry.operation = kind;
        entry.sequenceOrTag = member.collectivesSubmitted + logged.getLong(CallLog.FINISHED_BEFORE_AT);
        entry.bytes = logged.getLong(CallLog.BYTES_AT);
        entry.startNs = logged.getLong(CallLog.START_NS_AT);
        entry.endNs = Math.max(entry.startNs, logged.getLong(CallLog.END_NS_AT));
        entry.outcome = Outcome.COMPLETED;
    }

    void addCollectiveNs(long nanos) {
        collectiveNs += nanos;
    }

    /** The rank's total time in collectives. */
    public long collectiveNs() {
        return collectiveNs;
    }

    /** Whether the call that ended last has failed. */
    public boolean lastFailed() {
        return lastFailed;
    }

    public String lastCall() {
        return count == 0 ? "" : entry(count - 1).name();
    }

    /** The oldest first. */
    public List<RecordedCall> recent() {
        long nowNs = System.nanoTime();
        long nowMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        return LongStream.range(Math.max(0, count - MAX_CALLS), count)
                .mapToObj(this::entry)
                .map(entry -> new RecordedCall(
                        entry.name(),
                        entry.bytes,
                        nowMicros - (nowNs - entry.startNs) / 1000,
                        (entry.outcome == Outcome.PENDING ? nowNs : entry.endNs) - entry.startNs,
                        entry.outcome))
                .toList();
    }

    private Entry entry(long number) {
        return entries.get((int) (number % MAX_CALLS));
    }
}
