package io.commjob.engine;

import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.RecordedCall.Outcome;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A rank's last calls. It is always on, so it only copies a few words. */
final class Recorder {
    private static final int CALLS = 256;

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

    private final List<Entry> entries = Stream.generate(Entry::new).limit(CALLS).toList();
    private long count;

    /** Returns the number to end it by. */
    long begin(Call call, String communicator, int jobPeer) {
        Entry entry = entry(count);
        entry.communicator = communicator;
        entry.operation = call.operation;
        entry.peer = jobPeer;
        entry.sequenceOrTag = Operation.isCollective(call.operation) ? call.sequence : call.tag;
        entry.bytes = call.bytes();
        entry.startNs = call.submittedNs;
        entry.outcome = Outcome.PENDING;
        return count++;
    }

    void end(long number, Outcome outcome, long nowNs) {
        if (count - number <= CALLS) {
            entry(number).outcome = outcome;
            entry(number).endNs = nowNs;
        }
    }

    String lastCall() {
        return count == 0 ? "" : entry(count - 1).name();
    }

    /** The oldest first. */
    List<RecordedCall> recent() {
        long nowNs = System.nanoTime();
        long nowMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        return LongStream.range(Math.max(0, count - CALLS), count)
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
        return entries.get((int) (number % CALLS));
    }
}
