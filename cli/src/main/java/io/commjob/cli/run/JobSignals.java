package io.commjob.cli.run;

import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Sorts the signals of a running job. SIGINT and SIGTERM stop it, a second one at once. All others are for the ranks. */
final class JobSignals {
    private static final int MAX_QUEUED = 64;

    private final Queue<Integer> forRanks = new ArrayBlockingQueue<>(MAX_QUEUED);
    private final Set<Integer> received = ConcurrentHashMap.newKeySet();
    private final AtomicInteger first = new AtomicInteger();
    private final AtomicInteger stops = new AtomicInteger();
    private final Runnable onChange;

    JobSignals(Runnable onChange) {
        this.onChange = onChange;
    }

    void onSignal(int signal) {
        received.add(signal);
        if (signal == Signals.SIGINT || signal == Signals.SIGTERM) {
            first.compareAndSet(0, signal);
            stops.incrementAndGet();
        } else {
            forRanks.offer(signal);
        }
        onChange.run();
    }

    /** Stops the job, unless it is stopping already. */
    void stop(int signal) {
        if (first.compareAndSet(0, signal)) {
            stops.incrementAndGet();
        }
        onChange.run();
    }

    /** Passes on the ranks' signals. SIGHUP and SIGQUIT stop the job unless its ranks run on. */
    void forward(Collection<LocalPod> pods, @Nullable CommJobStatus status) {
        for (Integer next = forRanks.poll(); next != null; next = forRanks.poll()) {
            int signal = next;
            pods.forEach(pod -> pod.signal(signal));
        }
        boolean ranksMayRun = status != null && (status.phase() == Phase.RUNNING || status.phase() == Phase.STARTING);
        for (int signal : List.of(Signals.SIGHUP, Signals.SIGQUIT)) {
            if (!ranksMayRun && received.remove(signal)) {
                stop(signal);
            }
        }
    }

    int stops() {
        return stops.get();
    }

    /** What the ranks get when the job stops. */
    int stopSignal() {
        return first.get() == Signals.SIGINT ? Signals.SIGINT : Signals.SIGTERM;
    }

    int exitCode() {
        return Signals.EXIT_BASE + first.get();
    }
}
