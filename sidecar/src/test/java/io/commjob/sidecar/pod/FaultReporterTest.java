package io.commjob.sidecar.pod;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.FaultQuery;
import io.commjob.control.protocol.Message.FaultReply;
import io.commjob.control.settings.PodShape;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.support.ControlLoop;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The pod holds ranks 4 to 7. */
class FaultReporterTest {
    private static final ProcessExit RANK_5_FAILS = new ProcessExit(1, false, 1, "");

    private final ControlLoop loop = new ControlLoop("test");
    private final BlockingQueue<Message> sent = new LinkedBlockingQueue<>();
    private final FaultReporter reporter = new FaultReporter(
            new LocalPod(TestSettings.of(new PodShape("worker", 1, 2, 4, 4, 8)), TestSettings.IDENTITY),
            loop,
            List.<Message.Peer>of()::get,
            sent::add);

    @AfterEach
    void close() {
        loop.close();
    }

    @Test
    void theReplyFollowsTheExitOfARankThatHasLeft() {
        assertThat(sentFor(() -> reporter.answer(new FaultQuery(5, false), false)))
                .containsExactly(Message.Fault.class, FaultReply.class);
    }

    @Test
    void theReplyFollowsTheExitOfARankThatIsWaitingItself() {
        assertThat(sentFor(() -> reporter.answer(new FaultQuery(5, true), true)))
                .containsExactly(Message.Fault.class, FaultReply.class);
    }

    @Test
    void theReplyFollowsTheExitOfARankWhoseCallHasJustFailed() {
        Runnable query = () -> {
            reporter.callFailed(5, 0, true, "timed out");
            reporter.answer(new FaultQuery(5, true), false);
        };

        assertThat(sentFor(query)).containsExactly(Message.Fault.class, FaultReply.class);
    }

    @Test
    void aRankThatNeverMadeTheCallIsNotWaitedFor() {
        assertThat(sentFor(() -> reporter.answer(new FaultQuery(5, true), false)))
                .containsExactly(FaultReply.class, Message.Fault.class);
    }

    @Test
    void aRankThatHasExitedIsNotWaitedFor() {
        Runnable query = () -> {
            reporter.exited(new ProcessExit(0, false, 0, ""));
            reporter.answer(new FaultQuery(4, false), false);
        };

        assertThat(sentFor(query)).containsExactly(FaultReply.class, Message.Fault.class);
    }

    @Test
    void aQueryAboutALinkWaitsForNoExit() {
        assertThat(sentFor(() -> reporter.answer(FaultQuery.LIVENESS, false)))
                .containsExactly(FaultReply.class, Message.Fault.class);
    }

    @Test
    void theReplyComesAtTheDeadlineIfTheRankLivesOn() throws InterruptedException {
        loop.execute(() -> reporter.answer(new FaultQuery(5, false), false));

        assertThat(sent.poll(1, MINUTES)).isEqualTo(new FaultReply());
    }

    /** Rank 5 fails right after the query's tasks have run, and so before any deadline however slow the machine is. */
    private List<Class<?>> sentFor(Runnable query) {
        CompletableFuture<List<Integer>> exited = new CompletableFuture<>();
        loop.execute(() -> {
            query.run();
            loop.execute(() -> exited.complete(reporter.exited(RANK_5_FAILS)));
        });
        exited.join();
        return sent.stream().<Class<?>>map(Message::getClass).toList();
    }
}
