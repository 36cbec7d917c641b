package io.commjob.sidecar.pod;

import io.commjob.engine.api.Lane;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The last known lanes to each peer. The transport forgets them when a link closes, but the status still needs them. */
final class LaneTable {
    private static final Set<String> SHARED_MEMORY_TRANSPORTS = Set.of("cma", "posix", "sysv", "xpmem", "knem", "shm");

    private final Map<Integer, List<Lane>> byPeer = new TreeMap<>();

    void update(List<Lane> now) {
        byPeer.putAll(now.stream().collect(Collectors.groupingBy(Lane::peer)));
    }

    List<Lane> lanes() {
        return byPeer.values().stream().flatMap(List::stream).toList();
    }

    List<String> labels() {
        return labelsOf(byPeer.values().stream());
    }

    /** The lanes to peers that neither RDMA nor shared memory reaches. TCP next to a fast lane does not count. */
    List<String> slowLabels() {
        return labelsOf(byPeer.values().stream().filter(lanes -> lanes.stream().noneMatch(LaneTable::isFast)));
    }

    private static boolean isFast(Lane lane) {
        return lane.rdma() || SHARED_MEMORY_TRANSPORTS.contains(lane.transport());
    }

    private static List<String> labelsOf(Stream<List<Lane>> lanes) {
        return lanes.flatMap(List::stream).map(Lane::label).distinct().sorted().toList();
    }
}
