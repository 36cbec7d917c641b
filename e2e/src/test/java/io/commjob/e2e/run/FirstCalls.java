package io.commjob.e2e.run;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import java.util.concurrent.TimeUnit;

/** A rank that prints the time of a job's first thousand allreduces over that of a later thousand. Argument: bytes. */
public final class FirstCalls {
    private static final int CALLS = 1000;
    private static final long WARM_UP_NS = TimeUnit.SECONDS.toNanos(10);

    private FirstCalls() {}

    public static void main(String[] bytes) {
        try (Session session = Session.open()) {
            Communicator world = session.world();
            Buffer buffer = session.allocate(DataType.FLOAT32, Long.parseLong(bytes[0]) / Float.BYTES);
            // The wait for the other ranks' JVMs must not be timed.
            world.barrier();
            long firstNs = time(world, buffer);
            long laterNs = firstNs;
            for (long spentNs = 0; spentNs < WARM_UP_NS; spentNs += laterNs) {
                laterNs = time(world, buffer);
            }
            if (world.rank() == 0) {
                System.out.println((double) firstNs / laterNs);
            }
        }
    }

    /** The slowest rank's time. */
    private static long time(Communicator world, Buffer buffer) {
        long startNs = System.nanoTime();
        for (int call = 0; call < CALLS; call++) {
            world.allReduce(buffer, Op.SUM);
        }
        long[] elapsedNs = {System.nanoTime() - startNs};
        world.allReduce(Buffer.wrap(elapsedNs), Op.MAX);
        return elapsedNs[0];
    }
}
