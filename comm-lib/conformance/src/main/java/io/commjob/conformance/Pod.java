package io.commjob.conformance;

import io.commjob.engine.api.Transport;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** One transport under test, and the failures that it has reported. */
public final class Pod {
    public record Failure(int peer, String reason) {}

    public final Transport transport;
    public final List<Failure> failures = new ArrayList<>();

    public Pod(Transport transport) {
        this.transport = transport;
    }

    public void start(int self, List<byte[]> addresses, byte[] token) {
        transport.start(self, addresses, token, (peer, reason) -> failures.add(new Failure(peer, reason)));
    }

    public Outcome send(int peer, long tag, MemorySegment data) {
        Outcome outcome = new Outcome();
        if (transport.send(peer, tag, data.address(), data.byteSize(), outcome)) {
            outcome.done(data.byteSize());
        }
        return outcome;
    }

    public Outcome receive(long tag, MemorySegment buffer) {
        Outcome outcome = new Outcome();
        transport.receive(tag, buffer.address(), buffer.byteSize(), outcome);
        return outcome;
    }
}
