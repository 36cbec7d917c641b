package io.commjob.cli.bench;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Op;

/** The collective calls that all benchmarks make between rounds. */
final class Rounds {
    private Rounds() {}

    /** Whether any rank has not yet reached its own deadline. */
    static boolean isBefore(Communicator world, long timeNs) {
        return atAnyRank(world, System.nanoTime() - timeNs < 0);
    }

    static boolean atAnyRank(Communicator world, boolean here) {
        long[] any = {here ? 1 : 0};
        world.allReduce(Buffer.wrap(any), Op.MAX);
        return any[0] == 1;
    }

    static long totalWrong(Communicator world, long wrongHere) {
        long[] sum = {wrongHere};
        world.allReduce(Buffer.wrap(sum), Op.SUM);
        // A library that reduces wrongly must not be able to hide this rank's own count.
        return Math.max(wrongHere, sum[0]);
    }

    /** Each round takes as long as its slowest rank. */
    static Samples slowest(Communicator world, double[] micros) {
        world.allReduce(Buffer.wrap(micros), Op.MAX);
        return Samples.of(micros);
    }
}
