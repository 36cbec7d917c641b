package io.commjob.e2e.cluster;

import static java.nio.file.StandardOpenOption.APPEND;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The program of a {@link TrainingJob}: steps of self-checking sums, and a checkpoint by a collective on SIGTERM. In the
 * folder that it shares with the test it logs what happens to it, and looks for trigger files.
 *
 * <p>Only this one class file is copied into the pods, so it must have no nested classes.
 */
public final class TrainingRank {
    static final String FOLDER = "/shared";
    static final String ERROR_MESSAGE = "the data set is corrupt";
    private static final int STEP_MS = Integer.parseInt(System.getenv().getOrDefault("STEP_MS", "100"));

    private final int rank = Integer.parseInt(System.getenv("RANK"));
    private final int attempt = Integer.parseInt(System.getenv("COMMJOB_ATTEMPT"));
    private volatile boolean terminating;

    private TrainingRank() {}

    /** The one argument is the number of bytes that each step sums. */
    public static void main(String[] args) throws IOException, InterruptedException {
        TrainingRank self = new TrainingRank();
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> self.delayExitUntilDone(main)));
        int code = 0;
        try (Session session = Session.open()) {
            self.train(session.world(), session.allocate(DataType.INT64, Long.parseLong(args[0]) / Long.BYTES));
        } catch (CommJobException e) {
            self.log("error", e.reason() + ": " + e.getMessage());
            code = 1;
        }
        Runtime.getRuntime().halt(code);
    }

    private void delayExitUntilDone(Thread main) {
        terminating = true;
        try {
            main.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void train(Communicator world, Buffer payload) throws IOException, InterruptedException {
        long first = triggered("checkpoint") ? Long.parseLong(Files.readString(file("checkpoint"))) : 0;
        for (long step = first; ; step++) {
            injectTriggeredFault();
            sumAndCheck(world, payload, step);
            if (step == first) {
                log("running", Long.toString(first));
            }
            long[] votes = {terminating ? 1 : 0, triggered("idle") ? 1 : 0, triggered("finish") ? 1 : 0};
            world.allReduce(Buffer.wrap(votes), Op.MIN);
            if (votes[0] == 1) {
                checkpoint(world, step);
                return;
            } else if (votes[1] == 1) {
                log("idling", "");
                waitWhileTriggered("idle");
                sumAndCheck(world, payload, step);
                log("resumed", "");
            } else if (votes[2] == 1) {
                return;
            }
            Thread.sleep(STEP_MS);
        }
    }

    /** The values depend on the attempt, so that anything left from another makes the sum wrong. */
    private void sumAndCheck(Communicator world, Buffer payload, long step) {
        long base = ((attempt + 1L) << 40) + (step << 20);
        for (long i = 0; i < payload.count(); i++) {
            payload.setLong(i, (base + i) * (rank + 1));
        }
        world.allReduce(payload, Op.SUM);
        long sumOfRanks = world.size() * (world.size() + 1L) / 2;
        for (long i = 0; i < payload.count(); i++) {
            if (payload.getLong(i) != (base + i) * sumOfRanks) {
                log("wrong", "element " + i + " of step " + step);
                Runtime.getRuntime().halt(2);
            }
        }
    }

    private void checkpoint(Communicator world, long step) throws IOException {
        long[] steps = new long[world.size()];
        world.allGather(Buffer.wrap(new long[] {step + 1}), Buffer.wrap(steps));
        long next = Arrays.stream(steps).min().orElseThrow();
        if (rank == 0) {
            Files.writeString(file("checkpoint"), Long.toString(next));
        }
        world.barrier();
        log("saved", Long.toString(next));
    }

    private void injectTriggeredFault() throws IOException, InterruptedException {
        String self = "-" + attempt + "-" + rank;
        waitWhileTriggered("hold" + self);
        if (triggered("exit" + self)) {
            System.err.println(ERROR_MESSAGE);
            Runtime.getRuntime().halt(Integer.parseInt(Files.readString(file("exit" + self))));
        }
        for (int mebibytes = 0; mebibytes < 1024 && triggered("leak" + self); mebibytes += 16) {
            Arena.global().allocate(16 << 20).fill((byte) 1);
        }
    }

    private void waitWhileTriggered(String name) throws InterruptedException {
        while (triggered(name) && !terminating) {
            Thread.sleep(STEP_MS);
        }
    }

    private void log(String event, String detail) {
        long now = System.currentTimeMillis();
        String line = String.join("\t", "" + now, "" + attempt, "" + rank, event, detail.replace('\n', ' '));
        try {
            Files.writeString(file("entries"), line + "\n", APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        System.out.println(line);
    }

    private static boolean triggered(String name) {
        return Files.exists(file(name));
    }

    private static Path file(String name) {
        return Path.of(FOLDER, name);
    }
}
