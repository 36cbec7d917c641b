package io.commjob.cli.bench;

import static io.commjob.client.DataType.UINT8;

import io.commjob.cli.bench.TransferScheme.Link;
import io.commjob.cli.bench.TransferSettings.Direction;
import io.commjob.client.Batch;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Op;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Times one-sided transfers of one block and batch size. Each link has a slot at both ends for each transfer in flight.
 * A round refills the sources, streams transfers through the slots between two barriers, and checks every byte of every
 * slot written. A batch's blocks are in reverse order in the region, so they cannot be merged.
 */
final class TransferMeasurement {
    private static final int ROUNDS = 5;
    private static final long DEFAULT_TRAFFIC_BYTES = 1L << 30;
    private static final int MIN_DEFAULT_ITERATIONS = 10;
    private static final int MAX_DEFAULT_ITERATIONS = 2000;
    private static final int MAX_SAMPLES = 10_000;

    private record InFlight(Request request, long startNs) {}

    private interface BlockVisitor {
        /** Takes a block, and where in the pattern its contents start. */
        void visit(MemorySegment block, long start);
    }

    private final Communicator world;
    private final TransferSettings settings;
    private final DataPattern pattern;
    private final long blockBytes;
    private final int batch;
    private final long slotBytes;
    private final long iterations;
    private final int linkCount;
    private final List<Link> outgoing;
    private final List<Link> incoming;
    private final Buffer local;
    private final Buffer exposed;
    private final Region region;
    private final List<RemoteRegion> remotes;

    /** For each slot of each outgoing link. */
    private final Buffer[] slots;

    private final Batch[] batches;
    private final double[] latencies = new double[MAX_SAMPLES];
    private long samples;
    private long roundsRun;
    private long wrong;

    TransferMeasurement(Session session, TransferSettings settings, long blockBytes, int batch, Arena ordinaryMemory) {
        this.world = session.world();
        this.settings = settings;
        this.blockBytes = blockBytes;
        this.batch = batch;
        pattern = new ReferenceData(UINT8, Op.SUM, 1).input();
        slotBytes = blockBytes * batch;
        iterations = settings.iterations()
                .orElse(Math.clamp(DEFAULT_TRAFFIC_BYTES / slotBytes, MIN_DEFAULT_ITERATIONS, MAX_DEFAULT_ITERATIONS));

        List<Link> links = settings.scheme().links(world.size());
        linkCount = links.size();
        outgoing =
                links.stream().filter(link -> link.initiator() == world.rank()).toList();
        incoming = links.stream().filter(link -> link.target() == world.rank()).toList();
        long linkBytes = settings.depth() * slotBytes;
        local = settings.memory().allocate(session, ordinaryMemory, UINT8, linkBytes * outgoing.size());
        exposed = session.allocate(UINT8, linkBytes * incoming.size());
        region = world.expose(exposed);
        long[] handles = new long[world.size()];
        world.allGather(Buffer.wrap(new long[] {region.handle()}), Buffer.wrap(handles));
        remotes = outgoing.stream()
                .map(link -> world.attach(handles[link.target()]))
                .toList();

        slots = new Buffer[outgoing.size() * settings.depth()];
        batches = new Batch[slots.length];
        Arrays.setAll(slots, i -> local.slice(i * slotBytes, slotBytes));
        Arrays.setAll(batches, i -> batchOf(outgoing.get(i / settings.depth()), i % settings.depth()));
    }

    /** Runs once. If it fails, the buffers are freed with the session, which waits for no other rank. */
    TransferResult run(WarmUp warmUp) {
        long perRound = Math.max(Math.ceilDiv(iterations, ROUNDS), Math.min(iterations, settings.depth()));
        warmUp.run(world, () -> round(Math.min(perRound, 4L * settings.depth())));

        samples = 0;
        Arrays.fill(latencies, Double.NaN);
        double[] micros = new double[(int) Math.ceilDiv(iterations, perRound)];
        Arrays.setAll(micros, i -> round(Math.min(perRound, iterations - i * perRound)));
        double gigabytesPerSecond =
                (double) slotBytes * linkCount / Rounds.slowest(world, micros).median() / 1e3;
        release();
        Samples latency = latency();
        long allWrong = Rounds.totalWrong(world, wrong);
        return new TransferResult(
                settings, world.size(), blockBytes, batch, iterations, gigabytesPerSecond, latency, allWrong);
    }

    private void release() {
        remotes.forEach(RemoteRegion::close);
        world.barrier();
        region.close();
        exposed.close();
        local.close();
    }

    /** Returns this rank's mean microseconds per transfer on a link. */
    private double round(long transfers) {
        boolean puts = settings.direction() == Direction.PUT;
        int slotsUsed = (int) Math.min(transfers, settings.depth());
        visit(puts, slotsUsed, pattern::fill);
        world.barrier();
        long startNs = System.nanoTime();
        stream(transfers, puts);
        long elapsedNs = System.nanoTime() - startNs;
        world.barrier();
        visit(!puts, slotsUsed, (block, start) -> wrong += pattern.countWrong(block, start));
        roundsRun++;
        return elapsedNs / 1e3 / transfers;
    }

    private void stream(long transfers, boolean puts) {
        ArrayDeque<InFlight> window = new ArrayDeque<>();
        for (long transfer = 0; transfer < transfers && !remotes.isEmpty(); transfer++) {
            for (int link = 0; link < remotes.size(); link++) {
                if (window.size() == slots.length) {
                    finish(window.removeFirst());
                }
                RemoteRegion remote = remotes.get(link);
                int slot = link * settings.depth() + (int) (transfer % settings.depth());
                long startNs = System.nanoTime();
                Request request = puts
                        ? remote.putAsync(slots[slot], batches[slot])
                        : remote.getAsync(slots[slot], batches[slot]);
                window.addLast(new InFlight(request, startNs));
            }
        }
        window.forEach(this::finish);
    }

    private void finish(InFlight transfer) {
        transfer.request().await();
        latencies[(int) (samples++ % latencies.length)] = (System.nanoTime() - transfer.startNs()) / 1e3;
    }

    /** Visits this rank's blocks at the initiators' ends of its links, or at the targets' ends. */
    private void visit(boolean atInitiator, int slotsUsed, BlockVisitor visitor) {
        List<Link> links = atInitiator ? outgoing : incoming;
        MemorySegment memory = (atInitiator ? local : exposed).segment();
        for (int i = 0; i < links.size(); i++) {
            Link link = links.get(i);
            for (int slot = 0; slot < slotsUsed; slot++) {
                for (int block = 0; block < batch; block++) {
                    long inLink = slot * slotBytes + block * blockBytes;
                    long offset = atInitiator ? i * slotBytes * settings.depth() + inLink : inRegion(link, slot, block);
                    long start = ReferenceData.startOf(link.initiator() + 2 * link.target()) + roundsRun + inLink;
                    visitor.visit(memory.asSlice(offset, blockBytes), start);
                }
            }
        }
    }

    private Batch batchOf(Link link, int slot) {
        return Batch.of(
                LongStream.range(0, batch).map(block -> block * blockBytes).toArray(),
                LongStream.range(0, batch)
                        .map(block -> inRegion(link, slot, block))
                        .toArray(),
                LongStream.range(0, batch).map(_ -> blockBytes).toArray());
    }

    private long inRegion(Link link, int slot, long block) {
        long slotInRegion = (long) settings.scheme().indexAtTarget(link) * settings.depth() + slot;
        return slotInRegion * slotBytes + (batch - 1 - block) * blockBytes;
    }

    /** The latency of all initiators' latest transfers. The result is valid only on rank 0. */
    private Samples latency() {
        boolean root = world.rank() == 0;
        double[] all = new double[root ? world.size() * latencies.length : 1];
        world.gather(Buffer.wrap(latencies), root ? Buffer.wrap(all) : null, 0);
        return Samples.of(Arrays.stream(all).filter(Double::isFinite).toArray());
    }
}
