package io.commjob.e2e.rdma;

import static io.commjob.client.DataType.INT64;

import io.commjob.client.Batch;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Op;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;

/**
 * One of two ranks in the guest. The first attempt loses a sidecar. In the second, each step moves {@link
 * #PAYLOAD_BYTES} and checks what arrived; rank 0 then prints "STEP DEVICE PACKETS", the packets that each device sent
 * during it.
 */
public final class VerbsRank {
    static final int PAYLOAD_BYTES = 4 << 20;

    private static final int COUNT = PAYLOAD_BYTES / Long.BYTES;
    private static final long[] RAMP = LongStream.range(0, COUNT + 100).toArray();

    private final Session session;
    private final Communicator world;
    private final int rank;
    private final int peer;
    private final Buffer first;
    private final Buffer second;

    private VerbsRank(Session session) {
        this.session = session;
        world = session.world();
        rank = world.rank();
        peer = 1 - rank;
        first = session.allocate(INT64, COUNT);
        second = session.allocate(INT64, COUNT);
    }

    /** The arguments are the devices. */
    public static void main(String[] devices) throws IOException {
        try (Session session = Session.open()) {
            if (session.attempt() == 0) {
                PeerKill.run(session);
                throw new IllegalStateException("This attempt is over.");
            }
            VerbsRank self = new VerbsRank(session);
            self.step("allreduce", devices, self::allReduce);
            self.step("broadcast", devices, self::broadcast);
            self.step("alltoall", devices, self::allToAll);
            self.step("messages", devices, self::messages);
            self.step("sessions", devices, self::sessions);
            self.step("put", devices, self::put);
            self.step("get", devices, self::get);
        }
    }

    private void step(String name, String[] devices, Runnable work) throws IOException {
        long[] before = new long[devices.length];
        for (int i = 0; i < devices.length; i++) {
            before[i] = packetsSent(devices[i]);
        }
        world.barrier();
        work.run();
        world.barrier();
        for (int i = 0; i < devices.length && rank == 0; i++) {
            System.out.println(name + " " + devices[i] + " " + (packetsSent(devices[i]) - before[i]));
        }
        world.barrier();
    }

    private void allReduce() {
        world.allReduce(fill(first, 1 + rank), second, Op.SUM);
        expect(
                second,
                Buffer.wrap(LongStream.range(0, COUNT).map(i -> 2 * i + 3).toArray()));
        long[] small = {rank + 1};
        world.allReduce(Buffer.wrap(small), Op.SUM);
        expect(Buffer.wrap(small), ramp(3, 1));
    }

    private void broadcast() {
        world.broadcast(fill(first, 10 + rank), 1);
        expect(first, ramp(11, COUNT));
    }

    private void allToAll() {
        int half = COUNT / 2;
        world.allToAll(fill(first, 20 + rank), second);
        for (int from = 0; from < 2; from++) {
            expect(second.slice((long) from * half, half), ramp(20 + from + rank * half, half));
        }
    }

    /** From the heap into a slice of the arena, and from that slice back to the heap. */
    private void messages() {
        Buffer slice = first.slice(7, COUNT - 20);
        if (rank == 0) {
            Buffer echo = Buffer.wrap(new long[COUNT - 20]);
            world.send(ramp(30, COUNT - 20), peer, 5);
            world.receive(echo, Communicator.ANY_SOURCE, 6);
            expect(echo, ramp(30, COUNT - 20));
        } else {
            world.receive(slice, peer, 5);
            expect(slice, ramp(30, COUNT - 20));
            world.send(slice, peer, 6);
        }
    }

    /** Two sessions carry a message with one tag at once, and each gets its own. */
    private void sessions() {
        try (Session other = Session.open()) {
            Communicator theirs = other.communicator(other.processSet("mpi://WORLD"), "second");
            Buffer third = fill(other.allocate(INT64, COUNT), 42 + rank);
            fill(first, 40 + rank);
            Request.awaitAll(
                    rank == 0
                            ? List.of(world.sendAsync(first, peer, 1), theirs.sendAsync(third, peer, 1))
                            : List.of(theirs.receiveAsync(third, peer, 1), world.receiveAsync(first, peer, 1)));
            expect(first, ramp(40, COUNT));
            expect(third, ramp(42, COUNT));
        }
    }

    private void put() {
        fill(first, 50 + rank);
        if (rank == 0) {
            try (RemoteRegion remote = attach()) {
                remote.put(first, Batch.of(0, 0, COUNT).notifying(2));
            }
        } else {
            exposeUntilNotified(first);
        }
        expect(first, ramp(50, COUNT));
    }

    private void get() {
        fill(first, 60 + rank);
        if (rank == 0) {
            try (RemoteRegion remote = attach()) {
                remote.get(first, Batch.of(0, 0, COUNT).notifying(2));
            }
        } else {
            exposeUntilNotified(first);
        }
        expect(first, ramp(61, COUNT));
    }

    private RemoteRegion attach() {
        long[] handle = {0};
        world.receive(Buffer.wrap(handle), peer, 1);
        return world.attach(handle[0]);
    }

    private void exposeUntilNotified(Buffer buffer) {
        try (Region region = world.expose(buffer)) {
            world.send(Buffer.wrap(new long[] {region.handle()}), peer, 1);
            world.receive(session.allocate(INT64, 0), peer, 2);
        }
    }

    private static Buffer ramp(int start, int count) {
        return Buffer.wrap(RAMP).slice(start, count);
    }

    private static Buffer fill(Buffer buffer, int start) {
        buffer.segment().copyFrom(ramp(start, COUNT).segment());
        return buffer;
    }

    private static void expect(Buffer actual, Buffer expected) {
        MemorySegment bytes = actual.segment();
        long difference = bytes.mismatch(expected.segment());
        if (difference >= 0) {
            throw new AssertionError("Element " + difference / Long.BYTES + " is wrong.");
        }
    }

    private static long packetsSent(String device) throws IOException {
        Path counter = Path.of("/sys/class/infiniband", device, "ports/1/hw_counters/sent_pkts");
        return Long.parseLong(Files.readString(counter).strip());
    }
}
