package io.commjob.engine;

import io.commjob.engine.api.Membership;
import io.commjob.engine.system.Libc;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * Keeps the engines of one node off each other's cores. Linux sees no difference between an engine and a rank that polls
 * for it, so it may leave two engines to take turns on one core while two ranks wait on another. A frame to a later pod
 * of the node therefore names its sender's core, and a receiver that is on the same one moves.
 */
final class Neighbours {
    static final int NO_CORE = -1;

    /** A move costs tens of microseconds, and a warm cache. */
    static final long BETWEEN_MOVES_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private final BitSet laterPods = new BitSet();
    private final LongSupplier clockNs;
    private final IntSupplier currentCore;
    private final IntConsumer leaveCore;
    private long movedNs;

    Neighbours(Membership membership) {
        this(
                membership,
                Runtime.getRuntime().availableProcessors(),
                System::nanoTime,
                Libc::currentCpu,
                Libc::migrateFromCpu);
    }

    Neighbours(Membership membership, int cores, LongSupplier clockNs, IntSupplier currentCore, IntConsumer leaveCore) {
        this.clockNs = clockNs;
        this.currentCore = currentCore;
        this.leaveCore = leaveCore;
        movedNs = clockNs.getAsLong() - BETWEEN_MOVES_NS;
        String node = membership.pods().get(membership.self()).node();
        for (int pod = 0; pod < membership.pods().size(); pod++) {
            laterPods.set(pod, membership.pods().get(pod).node().equals(node));
        }
        // With more engines than cores some must share, so moving would never end.
        laterPods.clear(0, laterPods.cardinality() > cores ? laterPods.length() : membership.self() + 1);
    }

    /** What a frame to the pod says of this engine's core. */
    int coreFor(int pod) {
        return laterPods.get(pod) ? currentCore.getAsInt() : NO_CORE;
    }

    /** Hears what a frame says of its sender's core. */
    void heard(int core) {
        if (core != NO_CORE && core == currentCore.getAsInt() && clockNs.getAsLong() - movedNs >= BETWEEN_MOVES_NS) {
            movedNs = clockNs.getAsLong();
            leaveCore.accept(core);
        }
    }
}
