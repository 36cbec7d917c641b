import static io.commjob.client.DataType.INT32;
import static io.commjob.client.Op.SUM;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.Status;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Checks collectives, messages and a put, then prints where its client came from. It uses only the API of 0.1.0. */
public final class Ranks {
    /** Ordinary buffers travel with the call up to 64 KiB, and slice by slice beyond that. */
    private static final int[] COUNTS = {3, 100_000};

    public static void main(String[] arguments) throws Exception {
        try (Session session = Session.open()) {
            Communicator world = session.world();
            for (int count : COUNTS) {
                collectives(session, world, count);
                messages(world, count);
                put(session, world, count);
            }
            world.barrier();
            var jar = Session.class.getProtectionDomain().getCodeSource().getLocation();
            System.out.println("rank " + world.rank() + " passed with " + Path.of(jar.toURI()));
        }
    }

    private static void collectives(Session session, Communicator world, int count) {
        int rank = world.rank();
        int size = world.size();
        Buffer input = ints(count, i -> i + rank);
        try (Buffer arena = session.allocate(INT32, count)) {
            world.allReduce(input, arena, SUM);
            expect("allreduce", arena, i -> size * i + size * (size - 1) / 2);
        }

        Buffer shared = ints(count, i -> i + rank);
        world.broadcastAsync(shared, 1).await();
        expect("broadcast", shared, i -> i + 1);

        Buffer all = ints(size * count, _ -> -1);
        world.allGather(input, all);
        expect("allgather", all, i -> i % count + i / count);
    }

    private static void messages(Communicator world, int count) {
        int previous = (world.rank() + world.size() - 1) % world.size();
        Buffer received = ints(count, _ -> -1);
        Request send = world.sendAsync(ints(count, i -> i + world.rank()), (world.rank() + 1) % world.size(), 7);
        Status status = world.receive(received, Communicator.ANY_SOURCE, 7);
        send.await();
        expect("receive", received, i -> i + previous);
        if (status.source() != previous || status.tag() != 7 || status.count() != count) {
            throw new AssertionError("The status is wrong: " + status);
        }
    }

    private static void put(Session session, Communicator world, int count) {
        int previous = (world.rank() + world.size() - 1) % world.size();
        try (Buffer table = session.allocate(INT32, count + 1);
                Region region = world.expose(table)) {
            long[] handles = new long[world.size()];
            world.allGather(Buffer.wrap(new long[] {region.handle()}), Buffer.wrap(handles));
            try (RemoteRegion next = world.attach(handles[(world.rank() + 1) % world.size()])) {
                next.put(ints(count, i -> i + 1 + world.rank()), 1);
            }
            world.barrier();
            expect("put", table, i -> i == 0 ? 0 : i + previous);
        }
    }

    private static Buffer ints(int count, IntUnaryOperator value) {
        return Buffer.wrap(IntStream.range(0, count).map(value).toArray());
    }

    private static void expect(String call, Buffer buffer, IntUnaryOperator value) {
        for (int i = 0; i < buffer.count(); i++) {
            if (buffer.getInt(i) != value.applyAsInt(i)) {
                throw new AssertionError("After " + call + ", element " + i + " is " + buffer.getInt(i));
            }
        }
    }
}
