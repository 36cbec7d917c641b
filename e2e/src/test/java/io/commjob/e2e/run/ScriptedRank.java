package io.commjob.e2e.run;

import static io.commjob.client.DataType.INT64;
import static io.commjob.client.Op.MAX;
import static io.commjob.client.Op.MIN;
import static io.commjob.client.Op.SUM;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException;
import io.commjob.client.Communicator;
import io.commjob.client.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A rank that follows a script. The first argument is a folder in which the test creates trigger files. Each other one
 * is a step: {@code verb} or {@code verb=value}, for all ranks or after {@code RANK:} or {@code !RANK:} for some.
 */
public final class ScriptedRank {
    private static final int[] COUNTS = {1, 1000, 70_000, 3, 300_001};

    private static final CountDownLatch REPORTED = new CountDownLatch(1);

    private final Path triggers;
    private final Session session;
    private final Communicator world;
    private final Buffer arena;
    private int round;
    private volatile boolean terminated;

    private ScriptedRank(Path triggers, Session session) {
        this.triggers = triggers;
        this.session = session;
        this.world = session.world();
        this.arena = session.allocate(INT64, 300_001);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Session session = Session.open()) {
            ScriptedRank rank = new ScriptedRank(Path.of(arguments[0]), session);
            for (int i = 1; i < arguments.length; i++) {
                rank.runStep(arguments[i]);
            }
        } catch (CommJobException e) {
            System.err.println(identity() + " failed at " + System.currentTimeMillis() + ": " + e.getMessage());
            REPORTED.countDown();
            System.exit(1);
        }
    }

    private static String identity() {
        return "rank " + System.getenv("RANK") + " of attempt " + System.getenv("COMMJOB_ATTEMPT");
    }

    private void runStep(String step) throws IOException, InterruptedException {
        int colon = step.indexOf(':');
        if (colon > 0 && step.substring(0, colon).endsWith(String.valueOf(world.rank())) == step.startsWith("!")) {
            return;
        }
        String[] words = step.substring(colon + 1).split("=", 2);
        switch (words[0]) {
            case "ready" -> ready();
            case "sum" -> sum();
            case "loop" -> loop();
            case "delay-sigterm" -> delaySigterm();
            case "slow-exit" -> slowExit(Duration.ofMillis(Long.parseLong(words[1])));
            case "flood" -> flood();
            case "broadcast" -> world.broadcast(Buffer.wrap(new long[1]), 0);
            case "receive" -> world.receive(Buffer.wrap(new long[1]), Integer.parseInt(words[1]), 0);
            case "send" -> world.send(Buffer.wrap(new long[1]), Integer.parseInt(words[1]), 0);
            case "timeout" -> world.setTimeout(Duration.ofMillis(Long.parseLong(words[1])));
            case "allocate" -> session.allocate(INT64, Long.parseLong(words[1]));
            case "checkpoint" -> checkpointOnSigterm();
            case "await" -> await(words[1]);
            case "spin" -> occupyEveryCore(Long.parseLong(words[1]));
            case "say" -> System.err.println(words[1]);
            case "exit" -> System.exit(Integer.parseInt(words[1]));
            default -> throw new IllegalArgumentException(step);
        }
    }

    private void ready() {
        sum();
        System.out.println(identity() + " is ready at " + System.currentTimeMillis() + " as process "
                + ProcessHandle.current().pid());
    }

    /** The values differ by attempt and round, so that anything stale gives a wrong sum. */
    private void sum() {
        int count = COUNTS[round % COUNTS.length];
        Buffer values = round % 2 == 0 ? arena.slice(0, count) : Buffer.wrap(new long[count]);
        long base = ((long) session.attempt() << 32) + ++round;
        for (int i = 0; i < count; i++) {
            values.setLong(i, (base + i) * (world.rank() + 1));
        }
        world.allReduce(values, SUM);
        long weight = world.size() * (world.size() + 1L) / 2;
        for (int i = 0; i < count; i++) {
            if (values.getLong(i) != (base + i) * weight) {
                System.err.println("WRONG RESULT: " + identity() + ", round " + round + ", element " + i);
                System.exit(99);
            }
        }
    }

    /** Sums until the trigger "stop" exists. It pauses between rounds to leave the cores to other tests. */
    private void loop() throws IOException, InterruptedException {
        Path exit = triggers.resolve("exit-" + session.attempt() + "-" + world.rank());
        do {
            sum();
            Thread.sleep(5);
            if (Files.exists(exit)) {
                System.exit(Integer.parseInt(Files.readString(exit)));
            }
        } while (!vote(Files.exists(triggers.resolve("stop")), false));
    }

    /** Keeps the sidecars as busy as it can, until the trigger "stop" exists. */
    private void flood() {
        do {
            for (int i = 0; i < 1000; i++) {
                world.allReduce(arena.slice(0, i % 100 == 0 ? arena.count() : 1), MAX);
            }
        } while (!vote(Files.exists(triggers.resolve("stop")), false));
    }

    /** On a busy machine, SIGTERM could end the rank before it has printed the error that a test looks for. */
    private static void delaySigterm() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                var _ = REPORTED.await(8, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }));
    }

    /** As a framework does that tears down its workers after an error. */
    private static void slowExit(Duration delay) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> LockSupport.parkNanos(delay.toNanos())));
    }

    private void checkpointOnSigterm() throws InterruptedException {
        Semaphore saved = new Semaphore(0);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            terminated = true;
            saved.acquireUninterruptibly();
        }));
        try {
            ready();
            while (!vote(terminated, true)) {
                Thread.sleep(20);
            }
            sum();
            System.out.println(identity() + " has saved a checkpoint");
        } finally {
            saved.release();
        }
    }

    private static void occupyEveryCore(long ms) throws InterruptedException {
        long endMs = System.currentTimeMillis() + ms;
        for (int i = 0; i < 2 * Runtime.getRuntime().availableProcessors(); i++) {
            Thread.ofPlatform().start(() -> {
                while (System.currentTimeMillis() < endMs) {
                    Thread.onSpinWait();
                }
            });
        }
        Thread.sleep(ms);
    }

    private boolean vote(boolean yes, boolean unanimous) {
        long[] ballot = {yes ? 1 : 0};
        world.allReduce(Buffer.wrap(ballot), unanimous ? MIN : MAX);
        return ballot[0] == 1;
    }

    private void await(String trigger) throws InterruptedException {
        while (!Files.exists(triggers.resolve(trigger))) {
            Thread.sleep(20);
        }
    }
}
