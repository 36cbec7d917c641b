package io.commjob.e2e.api;

import io.commjob.client.Session;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.reference.MessageTrial;
import io.commjob.collectives.reference.Scenario;
import io.commjob.collectives.reference.Streaming;
import io.commjob.collectives.reference.Trial;
import java.util.SplittableRandom;

/**
 * A rank that runs seeded trials of every collective, and of messages. Its arguments are the rounds, and the size of a
 * slice.
 */
public final class TrialRank {
    private TrialRank() {}

    public static void main(String[] args) {
        int rounds = Integer.parseInt(args[0]);
        int sliceBytes = Integer.parseInt(args[1]);
        SplittableRandom random = new SplittableRandom(sliceBytes);
        int trials = 0;
        try (Session session = Session.open()) {
            int size = session.size();
            if (session.rank() % 2 == 1) {
                Streaming.forceFor(session);
            }
            for (Kind kind : Kind.values()) {
                for (int round = 0; round < rounds; round++) {
                    int ranks = random.nextBoolean() ? size : random.nextInt(1, size + 1);
                    Trial.draw(size, kind, ranks, sliceBytes, random.nextLong()).run(session);
                    trials++;
                }
                // Whatever was drawn, all ranks also move several slices.
                Scenario scenario = Scenario.draw(kind, size, 0, random.nextLong());
                Trial.among(
                                size,
                                scenario.withCount(
                                        2 * sliceBytes / scenario.type().bytes() + 1))
                        .run(session);
                trials++;
            }
            for (int round = 0; round < rounds; round++) {
                new MessageTrial(size, 2 * size, sliceBytes, random.nextLong()).run(session);
                trials++;
            }
        }
        System.out.println("passed " + trials + " trials");
    }
}
