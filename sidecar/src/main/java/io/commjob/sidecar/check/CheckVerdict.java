package io.commjob.sidecar.check;

import io.commjob.control.protocol.Message.LinkResults;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.MessageFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Decides from all pods' checks whether one node is bad. What fails everywhere is no node's fault. */
public final class CheckVerdict {
    private static final int SLOWDOWN = 10;

    private record Link(int from, int to, long micros, boolean oneNode) {}

    private CheckVerdict() {}

    public static Optional<Cause> ofCommands(List<Cause> failures, int pods) {
        return failures.stream()
                .findFirst()
                .map(first -> failures.size() < pods
                        ? first
                        : new Cause(
                                Kind.CHECK_FAILED,
                                first.message() + (pods == 1 ? "" : "; it has failed in all pods"),
                                first.pod(),
                                first.podName(),
                                null,
                                null,
                                null,
                                first.stderr()));
    }

    /** If no other pod has joined, the coordinator's own node is the likelier one to be cut off. */
    public static Cause ofLatePods(List<Integer> missing, int pods, Duration waited) {
        boolean alone = pods > 2 && missing.size() == pods - 1;
        String problem = alone
                ? "no pod has reached the first pod"
                : "the pod with index " + missing.getFirst() + " has not reached the first pod";
        return Cause.ofPod(
                Kind.NODE_CHECK_FAILED,
                problem + " within " + MessageFormat.time(waited),
                alone ? 0 : missing.getFirst(),
                "");
    }

    /** Names the pod with the most bad links. Of the two ends of a single bad link, that is the later one. */
    public static Optional<Cause> ofLinks(List<Peer> peers, Map<Integer, LinkResults> results) {
        List<Link> links = new ArrayList<>();
        results.forEach((from, result) -> result.links().stream()
                .filter(link -> link.peer() >= 0 && link.peer() < peers.size())
                .forEach(link -> links.add(new Link(
                        from,
                        link.peer(),
                        link.micros(),
                        peers.get(from).node().equals(peers.get(link.peer()).node())))));
        Map<Boolean, Long> usual = Map.of(true, usualMicros(links, true), false, usualMicros(links, false));
        List<Link> bad = links.stream()
                .filter(link -> link.micros() < 0 || link.micros() / SLOWDOWN > usual.getOrDefault(link.oneNode(), 0L))
                .toList();
        Map<Integer, Integer> badLinksOfPod = new TreeMap<Integer, Integer>().descendingMap();
        bad.forEach(link -> List.of(link.from(), link.to()).forEach(pod -> badLinksOfPod.merge(pod, 1, Integer::sum)));
        return badLinksOfPod.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .map(pod -> {
                    Link link = bad.stream()
                            .filter(each -> each.from() == pod || each.to() == pod)
                            .findFirst()
                            .orElseThrow();
                    String state = link.micros() < 0
                            ? "is dead"
                            : String.format(
                                    Locale.ROOT,
                                    "takes %.1f ms for 1 MiB, where others take %.1f ms",
                                    link.micros() / 1e3,
                                    usual.getOrDefault(link.oneNode(), 0L) / 1e3);
                    boolean everywhere = peers.size() > 2 && bad.size() == links.size();
                    String message = "the link between %s and %s %s%s"
                            .formatted(
                                    peers.get(pod).describe(),
                                    peers.get(link.from() + link.to() - pod).describe(),
                                    state,
                                    everywhere ? ", as are all others" : "");
                    return Cause.ofPod(
                            everywhere ? Kind.CHECK_FAILED : Kind.NODE_CHECK_FAILED,
                            message,
                            pod,
                            peers.get(pod).name());
                });
    }

    /** The lower quartile, since in a small job most links may lead to the one slow node. */
    private static long usualMicros(List<Link> links, boolean oneNode) {
        long[] times = links.stream()
                .filter(link -> link.oneNode() == oneNode && link.micros() >= 0)
                .mapToLong(Link::micros)
                .sorted()
                .toArray();
        return times.length == 0 ? 0 : times[times.length / 4];
    }
}
