package io.commjob.client;

import io.commjob.channel.RosterLine;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The named process sets of one rank, computed from the roster. */
final class ProcessSets {
    static final String WORLD = "mpi://WORLD";
    private static final String SELF = "mpi://SELF";

    private final List<RosterLine> roster;
    private final int rank;
    private final Map<String, Predicate<RosterLine>> podsOfSet = new LinkedHashMap<>();

    ProcessSets(List<RosterLine> roster, RosterLine own, int rank) {
        this.roster = roster;
        this.rank = rank;
        podsOfSet.put(WORLD, _ -> true);
        podsOfSet.put(SELF, own::equals);
        podsOfSet.put("commjob://pod", own::equals);
        podsOfSet.put("commjob://node", pod -> pod.node().equals(own.node()));
        for (RosterLine line : roster) {
            podsOfSet.putIfAbsent(
                    "commjob://role/" + line.role(), pod -> pod.role().equals(line.role()));
        }
    }

    List<String> names() {
        return List.copyOf(podsOfSet.keySet());
    }

    Group named(String name) {
        Predicate<RosterLine> pods = podsOfSet.get(name);
        if (pods == null) {
            throw CommJobException.invalid(
                    "There is no process set \"" + name + "\"; this job has " + String.join(", ", names()) + ".");
        }
        return new Group(roster.stream()
                .filter(pods)
                .flatMapToInt(pod -> IntStream.range(pod.firstRank(), pod.firstRank() + pod.ranks()))
                .filter(member -> member == rank || !name.equals(SELF))
                .toArray());
    }
}
