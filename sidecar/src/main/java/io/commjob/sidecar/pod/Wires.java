package io.commjob.sidecar.pod;

import io.commjob.engine.api.Lane;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The lanes that each peer was last reached over. A connection forgets them when it closes, and a status must not. */
final class Wires {
    private static final Set<String> THROUGH_MEMORY = Set.of("cma", "posix", "sysv", "xpmem", "knem", "shm");

    private final Map<Integer, List<Lane>> byPeer = new TreeMap<>();
    private List<Lane> reported = List.of();
    private List<Lane> lanes = List.of();
    private List<String> labels = List.of();
    private List<String> slowLabels = List.of();

    void update(List<Lane> now) {
        if (now.equals(reported)) {
            return;
        }
        reported = now;
        byPeer.putAll(now.stream().collect(Collectors.groupingBy(Lane::peer)));
        lanes = byPeer.values().stream().flatMap(List::stream).toList();
        labels = labelsOf(lanes.stream());
        slowLabels = labelsOf(byPeer.values().stream()
                .filter(all -> all.stream().noneMatch(Wires::isFast))
                .flatMap(List::stream));
    }

    List<Lane> lanes() {
        return lanes;
    }

    List<String> labels() {
        return labels;
    }

    /** The lanes to peers that neither RDMA nor shared memory reaches. TCP beside a fast lane is no fault. */
    List<String> slowLabels() {
        return slowLabels;
    }

    private static boolean isFast(Lane lane) {
        return lane.rdma() || THROUGH_MEMORY.contains(lane.transport());
    }

    private static List<String> labelsOf(Stream<Lane> lanes) {
        return lanes.map(Lane::label).distinct().sorted().toList();
    }
}
