package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.Exchange;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import java.util.List;

/** What the ranks of a {@link SimulatedJob} do in MPI_Init: each puts its address, waits for all, and gets others'. */
final class SimulatedExchange {
    private static final int ADDRESS_CHARS = 5000;

    private SimulatedExchange() {}

    /** Each pod asks for the addresses of the pods before and after it. Returns the characters that pods received. */
    static long run(List<Pod> pods) throws InterruptedException {
        int ranks = 2 * pods.size();
        for (int index = 0; index < pods.size(); index++) {
            int rank = 2 * index;
            pods.get(index).send(new Exchange.Put(List.of(address(rank), address(rank + 1))));
            pods.get(index).send(new Exchange.Arrive(0, "init", "0-" + (ranks - 1), rank + "-" + (rank + 1), ""));
        }
        for (Pod pod : pods) {
            pod.next(Exchange.WatchExits.class);
            pod.next(Exchange.Release.class);
        }
        long chars = 0;
        for (int distance : new int[] {2, ranks - 1}) {
            for (int index = 0; index < pods.size(); index++) {
                pods.get(index).send(new Exchange.Get("rank" + (2 * index + distance) % ranks, false));
            }
            for (int index = 0; index < pods.size(); index++) {
                List<Exchange.Entry> entries =
                        pods.get(index).next(Exchange.Values.class).entries();
                assertThat(entries).contains(address((2 * index + distance) % ranks));
                chars += entries.stream()
                        .mapToLong(entry -> entry.value().length())
                        .sum();
            }
        }
        return chars;
    }

    private static Exchange.Entry address(int rank) {
        return new Exchange.Entry("rank" + rank, "%05d".formatted(rank).repeat(ADDRESS_CHARS / 5));
    }
}
