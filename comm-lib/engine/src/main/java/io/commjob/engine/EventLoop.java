package io.commjob.engine;

import io.commjob.engine.api.Transport;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.channel.DoorbellPipe;
import io.commjob.engine.channel.SessionTable;
import io.commjob.engine.link.Links;
import io.commjob.engine.pipeline.PipelineTable;
import io.commjob.engine.system.CpuLimit;
import java.nio.file.Path;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** The engine's one thread. It polls sessions, pipelines and links in turn. With no work it yields, and then sleeps. */
final class EventLoop {

    private static final int TICK_MS = 50;
    private static final int IDLE_SLEEP_MS = 250;

    /** No doorbell says that a client has made room in its reply ring, so the loop has to look. */
    private static final int BACKLOG_SLEEP_MS = 2;

    /** Work that is kept off the fast path, such as checking deadlines. */
    interface Tick {
        /** Returns whether a deadline is pending. */
        boolean run();
    }

    private final LoopClock clock;
    private final Transport transport;
    private final DoorbellPipe doorbell;
    private final SessionTable sessions;
    private final PipelineTable pipelines;
    private final Links links;
    private final Tick tick;
    private final ConcurrentLinkedQueue<Runnable> commands = new ConcurrentLinkedQueue<>();
    private final IdleStrategy idleStrategy = new IdleStrategy(CpuLimit.cores(Path.of("/")), System.nanoTime());
    private boolean stopped;
    private long tickedNs;
    private long workedNs;
    private long busyNs;
    private boolean deadlinePending;

    EventLoop(
            LoopClock clock,
            Transport transport,
            DoorbellPipe doorbell,
            SessionTable sessions,
            PipelineTable pipelines,
            Links links,
            Tick tick) {
        this.clock = clock;
        this.transport = transport;
        this.doorbell = doorbell;
        this.sessions = sessions;
        this.pipelines = pipelines;
        this.links = links;
        this.tick = tick;
        tickedNs = clock.nowNs();
        workedNs = clock.nowNs();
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

    /** The time in turns that found work. */
    long busyNs() {
        return busyNs;
    }

    void run() {
        transport.wakeOn(doorbell.descriptor);
        links.listen();
        while (!stopped) {
            turn();
        }
    }

    /** A method of its own, so that every engine of the process runs it compiled once one has made it hot. */
    private void turn() {
        clock.update();
        int work = doWork();
        boolean replied = sessions.flush();
        if (work > 0) {
            workedNs = clock.nowNs();
            busyNs += System.nanoTime() - workedNs;
            idleStrategy.onWork(workedNs);
            if (replied && pipelines.isIdle()) {
                // If the rank that got the reply shares this core, it runs now and not after another poll.
                Thread.yield();
            }
        } else if (!pipelines.isBehind() && idleStrategy.keepsPolling(clock.nowNs())) {
            Thread.yield();
        } else {
            sleep();
        }
    }

    private int doWork() {
        int work = sessions.poll();
        work += pipelines.poll();
        work += links.poll();
        work += pipelines.poll();
        if (!commands.isEmpty() || isTickDue()) {
            doSlowWork();
        }
        return work;
    }

    /** This does not count as work, or a snapshot each second would keep an idle engine polling. */
    private void doSlowWork() {
        for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
            command.run();
            deadlinePending = true;
        }
        if (isTickDue()) {
            deadlinePending = hasWorkedSinceTick();
            tickedNs = clock.nowNs();
            sessions.publishHeartbeat();
            deadlinePending |= tick.run();
        }
        pipelines.poll();
    }

    private boolean isTickDue() {
        return clock.elapsedNs(tickedNs) >= TimeUnit.MILLISECONDS.toNanos(TICK_MS);
    }

    private boolean hasWorkedSinceTick() {
        return workedNs - tickedNs >= 0;
    }

    private void sleep() {
        boolean idle = !stopped && commands.isEmpty() && !links.hasFramesToSelf() && pipelines.announceAsleep();
        // Not after waking, where it would delay the call.
        doorbell.clear();
        if (sessions.announceAsleep() && idle) {
            boolean mustTick = deadlinePending || hasWorkedSinceTick();
            transport.sleep(sessions.hasReplyBacklog() ? BACKLOG_SLEEP_MS : mustTick ? TICK_MS : IDLE_SLEEP_MS);
        }
        sessions.announceAwake();
        pipelines.announceAwake();
    }
}
