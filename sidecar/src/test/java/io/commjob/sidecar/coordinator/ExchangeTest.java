package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Exchange;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The coordinator's part in MPI_Init, over real connections. */
class ExchangeTest {
    @Test
    void aPodReceivesNoMoreInALargerJob() throws Exception {
        try (SimulatedJob small = new SimulatedJob(4);
                SimulatedJob large = new SimulatedJob(16)) {
            assertThat(SimulatedExchange.run(large.startAll())).isEqualTo(4 * SimulatedExchange.run(small.startAll()));
        }
    }

    @Test
    void aMissingKeyIsAnsweredAtOnceUnlessItIsAwaited() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            List<Pod> pods = job.startAll();
            Pod reader = pods.getFirst();
            reader.send(new Exchange.Get("late", true));
            reader.send(new Exchange.Get("missing", false));
            reader.next(Exchange.WatchExits.class);
            assertThat(reader.next(Exchange.Values.class)).isEqualTo(new Exchange.Values("missing", List.of()));

            List<Exchange.Entry> entries = List.of(new Exchange.Entry("late", "value"));
            pods.getLast().send(new Exchange.Put(entries));

            assertThat(reader.next(Exchange.Values.class)).isEqualTo(new Exchange.Values("late", entries));
        }
    }

    @Test
    void addressesOverTheLimitEndTheAttemptWithItsName() throws Exception {
        try (SimulatedJob job = new SimulatedJob(2)) {
            Pod pod = job.startAll().getLast();
            String value = "x".repeat(3 << 20);
            for (int key = 0; key < 22; key++) {
                pod.send(new Exchange.Put(List.of(new Exchange.Entry("key" + key, value))));
            }
            pod.next(Exchange.WatchExits.class);

            assertThat(pod.next(Message.End.class).toString()).contains("have put more than 64 MiB of addresses");
        }
    }
}
