package io.commjob.collectives.reference;

import io.commjob.client.Communicator;
import io.commjob.client.Group;
import io.commjob.client.Session;
import io.commjob.collectives.algorithm.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * A scenario among some ranks of a running job, through the public API and against the {@link Reference}.
 *
 * @param members the job's rank for each rank of the group
 */
public record Trial(Scenario scenario, List<Integer> members) {
    /** Half of the groups are in the job's order, and so keep the ranks of a pod together. */
    public static Trial among(int jobRanks, Scenario scenario) {
        List<Integer> all = new ArrayList<>(IntStream.range(0, jobRanks).boxed().toList());
        Collections.shuffle(all, new SplittableRandom(scenario.seed() + 1));
        List<Integer> members = all.subList(0, scenario.ranks());
        if (scenario.choice(2, 3, 0) == 0) {
            Collections.sort(members);
        }
        return new Trial(scenario, List.copyOf(members));
    }

    /** Draws the rest of a scenario, with a count near the edges of slices of the given size. */
    public static Trial draw(int jobRanks, Kind kind, int ranks, int sliceBytes, long seed) {
        Scenario scenario = Scenario.draw(kind, ranks, 0, seed);
        SplittableRandom random = new SplittableRandom(~seed);
        int count = Shapes.count(sliceBytes / scenario.type().bytes(), random.nextInt(1, ranks + 1), random);
        return among(jobRanks, scenario.withCount(count));
    }

    /** Every rank of the job calls this. It throws if any of this rank's buffers ends up wrong. */
    public void run(Session session) {
        boolean splits = scenario.choice(4, 4, 0) == 0;
        int rank = members.indexOf(session.rank());
        if (rank < 0 && !splits) {
            return;
        }
        try (Communicator ranks = splits ? session.world().split(rank < 0 ? 1 : 0, rank) : communicator(session)) {
            if (rank >= 0) {
                try (RankCall call =
                        new RankCall(session, ranks, scenario, new SplittableRandom(scenario.seed() - rank))) {
                    call.run();
                    call.check();
                }
            }
        }
    }

    /** Only members call this. */
    public Communicator communicator(Session session) {
        Group group = session.processSet("mpi://WORLD")
                .include(members.stream().mapToInt(Integer::intValue).toArray());
        return session.communicator(group, "trial");
    }
}
