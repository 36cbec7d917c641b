package io.commjob.e2e.rdma;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Rank 0 kills the other pod's sidecar during an allreduce, and prints when and how its call failed. */
final class PeerKill {
    private PeerKill() {}

    static void run(Session session) {
        CountDownLatch done = new CountDownLatch(1);
        // The SIGTERM that follows the error must not cut the report short.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> await(done)));
        try {
            Communicator world = session.world();
            Buffer data = session.allocate(DataType.FLOAT32, 1 << 18);
            world.allReduce(data, Op.SUM);
            if (world.rank() == 0) {
                killPeerAndPrintFailure(world, data);
            } else {
                reduceUntilFailure(world, data);
            }
        } finally {
            done.countDown();
        }
    }

    private static void killPeerAndPrintFailure(Communicator world, Buffer data) {
        ProcessHandle sidecar = sidecarOfPodOne();
        var pending = world.allReduceAsync(data, Op.SUM);
        long killedAtNs = System.nanoTime();
        sidecar.destroyForcibly();
        try {
            pending.await();
            reduceUntilFailure(world, data);
        } catch (CommJobException e) {
            Duration waited = Duration.ofNanos(System.nanoTime() - killedAtNs);
            System.out.println("the call failed after " + waited.toMillis() + " ms: " + e.getMessage());
        }
    }

    private static void reduceUntilFailure(Communicator world, Buffer data) {
        for (int i = 0; i < 10_000; i++) {
            world.allReduce(data, Op.SUM);
        }
    }

    /** It is a child of the `commjob run` above this rank's launcher. */
    private static ProcessHandle sidecarOfPodOne() {
        ProcessHandle run = Stream.iterate(
                        ProcessHandle.current(), process -> process.parent().orElseThrow())
                .filter(process -> read(process, "cmdline").contains("/lib/cli/"))
                .findFirst()
                .orElseThrow();
        return run.descendants()
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .filter(process -> read(process, "cmdline").contains("/lib/sidecar/"))
                .filter(process -> read(process, "environ").contains("COMMJOB_POD_INDEX=1\0"))
                .findFirst()
                .orElseThrow();
    }

    private static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }

    private static void await(CountDownLatch done) {
        try {
            if (!done.await(25, TimeUnit.SECONDS)) {
                System.out.println("the call did not fail");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
