package io.commjob.engine.link;

import io.commjob.engine.api.Membership;
import io.commjob.engine.system.Libc;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * Keeps the engines of one node on different cores. To Linux, an engine and a rank that polls for it look equally busy,
 * so it may leave engines sharing a core while ranks only wait on the others. A frame to a later pod of the same node
 * therefore names its sender's core, and a receiver that runs on that core moves to another.
 */
final class CoreAntiAffinity {
    static final int NO_CORE = -1;

    /** A move costs tens of microseconds, and a warm cache. */
    static final long MIN_MOVE_INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private final BitSet laterPods = new BitSet();
    private final LongSupplier clockNs;
    private final IntSupplier currentCore;
    private final IntConsumer leaveCore;
    private long movedNs;

    CoreAntiAffinity(Membership membership) {
        this(
                membership,
                Runtime.getRuntime().availableProcessors(),
                System::nanoTime,
                Libc::currentCpu,
                Libc::migrateFromCpu);
    }

    CoreAntiAffinity(
            Membership membership, int cores, LongSupplier clockNs, IntSupplier currentCore, IntConsumer leaveCore) {
        this.clockNs = clockNs;
        this.currentCore = currentCore;
        this.leaveCore = leaveCore;
        movedNs = clockNs.getAsLong() - MIN_MOVE_INTERVAL_NS;
        String node = membership.pods().get(membership.self()).node();
        for (int pod = 0; pod < membership.pods().size(); pod++) {
            laterPods.set(pod, membership.pods().get(pod).node().equals(node));
        }
        // With more engines than cores some must share, so moving would never end.
        laterPods.clear(0, laterPods.cardinality() > cores ? laterPods.length() : membership.self() + 1);
    }

    /** The core to name in a frame to the pod. */
    int coreFor(int pod) {
        return laterPods.get(pod) ? currentCore.getAsInt() : NO_CORE;
    }

    void onSenderCore(int core) {
        boolean shared = core != NO_CORE && core == currentCore.getAsInt();
        if (shared && clockNs.getAsLong() - movedNs >= MIN_MOVE_INTERVAL_NS) {
            movedNs = clockNs.getAsLong();
            leaveCore.accept(core);
        }
    }
}
