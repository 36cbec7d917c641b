package io.commjob.examples;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.Op.SUM;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Session;

/** Every rank fills a buffer, all sum their buffers, and every rank checks each element of the result. */
public final class AllReduce {
    private static final int COUNT = 4 << 20;

    private AllReduce() {}

    public static void main() {
        try (Session session = Session.open()) {
            Communicator world = session.world();
            Buffer values = session.allocate(FLOAT32, COUNT);
            for (int i = 0; i < COUNT; i++) {
                values.setFloat(i, (world.rank() + 1) * weight(i));
            }

            world.allReduce(values, SUM);

            long sumOfRanks = world.size() * (world.size() + 1L) / 2;
            for (int i = 0; i < COUNT; i++) {
                if (values.getFloat(i) != sumOfRanks * weight(i)) {
                    throw new IllegalStateException("Element " + i + " is wrong: " + values.getFloat(i));
                }
            }
            System.out.printf(
                    "rank %d of %d: summed %d MiB to [%s, %s, %s, ...], and all %d elements are right%n",
                    world.rank(),
                    world.size(),
                    values.bytes() >> 20,
                    values.getFloat(0),
                    values.getFloat(1),
                    values.getFloat(2),
                    COUNT);
        }
    }

    /** Small whole numbers, whose sums a float holds exactly. */
    private static float weight(int index) {
        return 1 + index % 13;
    }
}
