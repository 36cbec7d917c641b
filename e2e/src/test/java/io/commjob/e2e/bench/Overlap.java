package io.commjob.e2e.bench;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Request;
import io.commjob.client.Session;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;

/** A rank that starts an allreduce, sleeps, and waits for it. Only the two calls are timed. Arguments: sizes. */
public final class Overlap {
    private static final Duration SLEEP = Duration.ofMillis(500);
    private static final int ROUNDS = 3;
    private static final int PERIOD = 8191;

    private final Communicator world;
    private final long[] wrong = {0};

    private Overlap(Communicator world) {
        this.world = world;
    }

    public static void main(String[] sizes) throws InterruptedException {
        try (Session session = Session.open()) {
            for (String size : sizes) {
                long count = Long.parseLong(size) / Float.BYTES;
                try (Buffer input = session.allocate(DataType.FLOAT32, count);
                        Buffer output = session.allocate(DataType.FLOAT32, count)) {
                    new Overlap(session.world()).measure(input, output);
                }
            }
        }
    }

    private void measure(Buffer input, Buffer output) throws InterruptedException {
        round(input, output, ROUNDS);
        double[] micros = new double[ROUNDS];
        for (int i = 0; i < ROUNDS; i++) {
            micros[i] = round(input, output, i);
        }
        world.allReduce(Buffer.wrap(micros), Op.MAX);
        world.allReduce(Buffer.wrap(wrong), Op.SUM);
        Arrays.sort(micros);
        if (world.rank() == 0) {
            System.out.printf(
                    Locale.ROOT,
                    "{\"collective\":\"overlap\",\"bytes\":%d,\"medianMicros\":%.3f,\"wrong\":%d}%n",
                    input.bytes(),
                    micros[ROUNDS / 2],
                    wrong[0]);
        }
    }

    private double round(Buffer input, Buffer output, int number) throws InterruptedException {
        for (long i = 0; i < input.count(); i++) {
            input.setFloat(i, (float) ((i + number) % PERIOD));
        }
        world.barrier();
        long startNs = System.nanoTime();
        Request request = world.allReduceAsync(input, output, Op.SUM);
        long asleepAtNs = System.nanoTime();
        Thread.sleep(SLEEP);
        long awakeAtNs = System.nanoTime();
        request.await();
        long inCallsNs = asleepAtNs - startNs + System.nanoTime() - awakeAtNs;
        world.barrier();
        for (long i = 0; i < output.count(); i++) {
            wrong[0] += output.getFloat(i) == (float) ((i + number) % PERIOD * world.size()) ? 0 : 1;
        }
        return inCallsNs / 1e3;
    }
}
