package io.commjob.engine;

import static io.commjob.client.Communicator.ANY_SOURCE;
import static io.commjob.client.DataType.INT8;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A call at the back of a queue waits for longer than its time-out, while the queue moves. */
class BacklogTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    private static final Duration STEP = Duration.ofMillis(100);
    private static final int STEPS = 25;

    private final TestJob job = TestJob.pods(1, 1, 1).timeout(TIMEOUT).start();
    private final List<Session> sessions =
            IntStream.range(0, 3).mapToObj(job::open).toList();
    private final Communicator receiver = sessions.get(0).world();
    private final Communicator sender = sessions.get(1).world();
    private final Buffer small = Buffer.wrap(new byte[8]);
    private final Buffer large = Buffer.wrap(new byte[100_000]);

    @AfterEach
    void end() {
        sessions.forEach(Session::close);
        job.close();
    }

    @Test
    void aSendWaitsBehindEagerMessagesAndTimesOutOnceTheyStop() {
        IntStream.range(0, STEPS).forEach(_ -> sender.send(small, 0, 0));
        Request last = sender.sendAsync(large, 0, 0);
        whilePending(last, _ -> receiver.receive(small, 1, 0));
        assertFails(last::await, Reason.TIMEOUT, "send to rank 0");
    }

    @Test
    void aSendWaitsBehindAnotherSendersForReceivesFromAnyRank() {
        IntStream.range(0, STEPS).forEach(_ -> sessions.get(2).world().send(small, 0, 0));
        sessions.get(2).world().send(small, 0, 1);
        receiver.receive(small, 2, 1);
        Request last = sender.sendAsync(large, 0, 0);
        whilePending(last, _ -> receiver.receive(small, ANY_SOURCE, 0));
        receiver.receive(Buffer.wrap(new byte[100_000]), ANY_SOURCE, 0);
        last.await();
    }

    @Test
    void aReceiveWaitsBehindEarlierOnes() {
        IntStream.range(0, STEPS).forEach(_ -> receiver.receiveAsync(Buffer.wrap(new byte[8]), 1, 0));
        Request last = receiver.receiveAsync(Buffer.wrap(new byte[8]), 1, 0);
        whilePending(last, _ -> sender.send(small, 0, 0));
        sender.send(small, 0, 0);
        last.await();
    }

    @Test
    void aQueuedPutIsNotReportedAsStalledWhileEarlierOnesMove() {
        sender.setTimeout(Duration.ofMinutes(1));
        RemoteRegion remote =
                sender.attach(receiver.expose(sessions.get(0).allocate(INT8, 8)).handle());
        job.network.block(1, 0);
        List<Request> puts = IntStream.range(0, 2000)
                .mapToObj(_ -> remote.putAsync(small, 0))
                .toList();
        await().until(() -> senderWaitedMs() >= TIMEOUT.toMillis());
        job.network.unblockAll();
        puts.get(20).await();
        assertThat(senderWaitedMs()).isLessThan(TIMEOUT.toMillis());
        Request.awaitAll(puts);
    }

    private long senderWaitedMs() {
        return job.engine(1).snapshot().ranks().getFirst().waitedMs();
    }

    private static void whilePending(Request last, IntConsumer step) {
        for (int i = 0; i < STEPS; i++) {
            assertThat(last.await(STEP)).isFalse();
            step.accept(i);
        }
    }
}
