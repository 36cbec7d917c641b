package io.commjob.sidecar.metrics;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Lane;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The pod's counters, summed over all attempts. Each attempt has a new engine, and a counter must never decrease.
 *
 * @param waitedNs by rank
 */
public record CounterTotals(
        Map<String, EngineSnapshot.Calls> calls,
        Map<Integer, Long> waitedNs,
        Map<Flow, Long> bytes,
        EngineSnapshot.Load load) {
    public static final CounterTotals NONE = new CounterTotals(Map.of(), Map.of(), Map.of(), EngineSnapshot.Load.NONE);

    /** One direction of a set of lanes. A transport does not report how it splits a message among them. */
    public record Flow(String transport, String device, String direction) {}

    public CounterTotals plus(EngineSnapshot snapshot) {
        Map<String, EngineSnapshot.Calls> allCalls = new HashMap<>(calls);
        snapshot.calls().forEach(more -> allCalls.merge(more.operation(), more, CounterTotals::sum));
        Map<Integer, Long> allWaits = new HashMap<>(waitedNs);
        snapshot.ranks().forEach(rank -> allWaits.merge(rank.rank(), rank.waitedNs(), Long::sum));

        Map<Flow, Long> allBytes = new HashMap<>(bytes);
        Map<Integer, List<Lane>> lanes = snapshot.lanes().stream().collect(Collectors.groupingBy(Lane::peer));
        for (EngineSnapshot.Traffic traffic : snapshot.traffic()) {
            List<Lane> used = new ArrayList<>(lanes.getOrDefault(traffic.pod(), List.of()));
            if (used.stream().anyMatch(Lane::rdma)) {
                used.removeIf(lane -> !lane.rdma());
            }
            if (!used.isEmpty()) {
                String transport = join(used, Lane::transport);
                String device = join(used, Lane::device);
                allBytes.merge(new Flow(transport, device, "sent"), traffic.bytesSent(), Long::sum);
                allBytes.merge(new Flow(transport, device, "received"), traffic.bytesReceived(), Long::sum);
            }
        }
        EngineSnapshot.Load more = snapshot.load();
        return new CounterTotals(
                allCalls,
                allWaits,
                allBytes,
                new EngineSnapshot.Load(
                        load.engineBusyNs() + more.engineBusyNs(),
                        load.reducerBusyNs() + more.reducerBusyNs(),
                        more.reducers()));
    }

    private static String join(List<Lane> lanes, Function<Lane, String> part) {
        return lanes.stream().map(part).distinct().sorted().collect(Collectors.joining(","));
    }

    private static EngineSnapshot.Calls sum(EngineSnapshot.Calls one, EngineSnapshot.Calls other) {
        return new EngineSnapshot.Calls(
                one.operation(),
                one.completed() + other.completed(),
                one.failed() + other.failed(),
                one.bytes() + other.bytes(),
                one.totalNs() + other.totalNs(),
                IntStream.range(0, one.buckets().size())
                        .mapToObj(i -> one.buckets().get(i) + other.buckets().get(i))
                        .toList());
    }
}
