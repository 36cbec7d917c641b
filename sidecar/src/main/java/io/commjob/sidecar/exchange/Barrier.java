package io.commjob.sidecar.exchange;

import io.commjob.control.protocol.Message.Exchange.Arrive;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One barrier at the coordinator, from its first arrival to its last. */
final class Barrier {
    static final String INIT = "init";

    final boolean init;
    final BitSet missing;
    final BitSet arrived = new BitSet();
    final Map<Integer, List<Long>> idsByPod = new HashMap<>();
    final List<String> data = new ArrayList<>();
    long dataChars;

    /** Since the last arrival. It counts ticks, so that a pause of the coordinator blames no one. */
    long waitedMs;

    Barrier(String name, BitSet members) {
        init = name.equals(INIT);
        missing = members;
    }

    void add(int pod, Arrive arrival, BitSet ranks) {
        missing.andNot(ranks);
        arrived.or(ranks);
        idsByPod.computeIfAbsent(pod, _ -> new ArrayList<>()).add(arrival.id());
        if (!arrival.data().isEmpty()) {
            data.add(arrival.data());
            dataChars += arrival.data().length();
        }
        waitedMs = 0;
    }

    /** Such as "ranks 0 and 2 wait in MPI_Init". */
    String describeWaiting() {
        return ExchangeServer.ranks(arrived)
                + (arrived.cardinality() == 1 ? " waits" : " wait")
                + (init ? " in MPI_Init" : " in MPI");
    }
}
