package io.commjob.engine;

import io.commjob.engine.api.Transport;
import java.nio.file.Path;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** The engine's one thread: polls everything in turn, and when nothing happens it yields, then sleeps. */
final class EventLoop {

    private static final int TICK_MS = 50;
    private static final int IDLE_MS = 250;

    /** No doorbell says that a client has made room in its reply ring. */
    private static final int CROWDED_MS = 2;

    private final Parts parts;
    private final Transport transport;
    private final Sessions sessions;
    private final ConcurrentLinkedQueue<Runnable> commands = new ConcurrentLinkedQueue<>();
    private final Wakefulness wakefulness = new Wakefulness(CpuLimit.cores(Path.of("/")), System.nanoTime());
    private volatile boolean stopped;
    private long tickedNs;
    private long workedNs;
    private boolean anythingWaits;

    EventLoop(Parts parts, Transport transport, Sessions sessions) {
        this.parts = parts;
        this.transport = transport;
        this.sessions = sessions;
        tickedNs = parts.nowNs;
        workedNs = parts.nowNs;
    }

    /** Runs a command on the loop's thread. */
    void execute(Runnable command) {
        commands.add(command);
        transport.wakeUp();
    }

    /** Stops after the commands given so far. */
    void stop() {
        execute(() -> stopped = true);
    }

    void run() {
        parts.links.listen();
        while (!stopped) {
            parts.nowNs = System.nanoTime();
            int work = doWork();
            boolean replied = sessions.flush();
            if (work > 0) {
                workedNs = parts.nowNs;
                wakefulness.worked(workedNs);
                if (replied && parts.scheduler.isIdle()) {
                    // A rank that shares this core goes next, not after one more look at the network.
                    Thread.yield();
                }
            } else if (wakefulness.staysAwake(parts.nowNs)) {
                Thread.yield();
            } else {
                sleep();
            }
        }
    }

    private int doWork() {
        int work = sessions.poll();
        work += parts.scheduler.poll();
        work += parts.links.poll();
        work += parts.scheduler.poll();
        if (!commands.isEmpty() || parts.nowNs - tickedNs >= TimeUnit.MILLISECONDS.toNanos(TICK_MS)) {
            doSlowWork();
        }
        return work;
    }

    /** It does not count as work: a snapshot each second must not keep an idle engine spinning. */
    private void doSlowWork() {
        for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
            command.run();
            anythingWaits = true;
        }
        if (parts.nowNs - tickedNs >= TimeUnit.MILLISECONDS.toNanos(TICK_MS)) {
            boolean busy = workedNs - tickedNs >= 0;
            tickedNs = parts.nowNs;
            sessions.beat();
            anythingWaits = parts.watchBrokenLink();
            anythingWaits |= parts.contexts.tick() || parts.scheduler.hasUnanswered() || busy;
            if (parts.nowNs - workedNs > TimeUnit.SECONDS.toNanos(10)) {
                parts.memory.trim();
            }
        }
        parts.scheduler.poll();
    }

    private boolean hasNothingToDo() {
        return !stopped && commands.isEmpty() && !parts.links.hasFramesToSelf() && parts.scheduler.isIdle();
    }

    private void sleep() {
        if (sessions.fallAsleep() && hasNothingToDo()) {
            boolean mustTick = anythingWaits || workedNs - tickedNs >= 0;
            transport.sleep(sessions.hasWaitingReplies() ? CROWDED_MS : mustTick ? TICK_MS : IDLE_MS);
        }
        sessions.wake();
    }
}
