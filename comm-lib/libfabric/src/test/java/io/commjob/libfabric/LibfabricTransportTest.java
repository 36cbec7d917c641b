package io.commjob.libfabric;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import io.commjob.conformance.Outcome;
import io.commjob.conformance.Pod;
import io.commjob.conformance.Testbed;
import io.commjob.conformance.TransportConformance;
import io.commjob.engine.api.Lane;
import io.commjob.transport.Poller;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LibfabricTransportTest extends TransportConformance {
    private static final int EHOSTUNREACH = 113;

    LibfabricTransportTest() {
        super(LibfabricTransport.class, LOOPBACK);
    }

    @Test
    void usesOnlyTheInterfaceThatItListensOn() {
        Pod[] pods = bed.attempt(2);
        bed.assertDelivered(pods[0], pods[1], 1, 0, 1 << 20);
        assertThat(pods[0].transport.lanes()).containsExactly(new Lane(1, "tcp", "lo", false));
    }

    /** An injected send would end at once, and could never report an error. */
    @Test
    void endsEvenTheShortestSendThroughItsCompletion() {
        Pod[] pods = bed.attempt(2);
        bed.assertDelivered(pods[0], pods[1], 1, 0, 8);
        Outcome sent = pods[0].send(1, 0, bed.zeros(8));
        assertThat(sent.ended()).isFalse();
        bed.await(sent);
        assertThat(sent.bytes()).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anErrorOnTheEventQueueFailsEveryLinkAndFirstTheOneInUse(boolean aboutToSleep) {
        Pod[] pods = bed.attempt(3);
        bed.assertDelivered(pods[0], pods[2], 2, 0, 8);
        writeEventQueueError(((LibfabricTransport) pods[0].transport).endpoints.getFirst());

        if (aboutToSleep) {
            pods[0].transport.sleep(0);
            pods[0].transport.progress();
        } else {
            bed.await(() -> !pods[0].failures.isEmpty());
        }
        assertThat(pods[0].failures).extracting(Pod.Failure::peer).containsExactly(2, 1);
        assertThat(pods[0].failures.getFirst().reason()).contains(Fi.describe(EHOSTUNREACH));
    }

    /** As on EFA, where nothing signals an arrival. */
    @Test
    void aPolledProviderSleepsButSoonNoticesAMessage() {
        try (LibfabricTransport transport = new LibfabricTransport(LOOPBACK, "tcp")) {
            assertThat(transport.endpoints.getFirst().descriptor).isEqualTo(Poller.NO_DESCRIPTOR);
            Pod polled = new Pod(transport);
            Pod sender = bed.open();
            bed.start(polled, sender);
            Outcome received = polled.receive(0, bed.zeros(8));
            sender.send(0, 0, bed.zeros(8));
            assertTimeoutPreemptively(Testbed.TIMEOUT, () -> {
                while (!received.ended()) {
                    transport.sleep(Integer.MAX_VALUE);
                    sender.transport.progress();
                    transport.progress();
                }
            });

            long startNs = System.nanoTime();
            for (int round = 0; round < 1100; round++) {
                transport.progress();
                transport.sleep(Integer.MAX_VALUE);
            }
            // A thousand short sleeps, and then a millisecond for each.
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(150));
        }
    }

    @Test
    void obeysTheUsersVariablesEvenWhenTheyAreWrong() {
        assertThat(bed.spawn(bed.open(), Map.of("FI_PROVIDER", "absent")).firstLine())
                .startsWith("libfabric has no provider for lo");
    }

    /** Does what efa_base_ep_write_eq_error does, through fi_eq_write. */
    private void writeEventQueueError(Endpoint endpoint) {
        long queue = endpoint.events.handle;
        long write = Fi.pointer(Fi.pointer(queue + 24) + 24);
        long errorFlag = 1L << 60;
        MemorySegment entry = bed.zeros(EventQueue.ENTRY_BYTES);
        entry.set(JAVA_INT, EventQueue.ENTRY_ERROR, EHOSTUNREACH);
        assertThat(new Fi.Bound(MemorySegment.ofAddress(write), queue)
                        .call(0, entry.address(), entry.byteSize(), errorFlag, 0, 0, 0))
                .isEqualTo(EventQueue.ENTRY_BYTES);
    }
}
