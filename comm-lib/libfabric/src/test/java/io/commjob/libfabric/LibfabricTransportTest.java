package io.commjob.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.conformance.Pod;
import io.commjob.conformance.TransportConformance;
import io.commjob.engine.api.Lane;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LibfabricTransportTest extends TransportConformance {
    LibfabricTransportTest() {
        super(LibfabricTransport.class, LOOPBACK);
    }

    @Test
    void usesOnlyTheInterfaceThatItListensOn() {
        Pod[] pods = bed.attempt(2);
        bed.assertDelivered(pods[0], pods[1], 1, 0, 1 << 20);
        assertThat(pods[0].transport.lanes()).containsExactly(new Lane(1, "tcp", "lo", false));
    }

    @Test
    void obeysTheUsersVariablesEvenWhenTheyAreWrong() {
        assertThat(bed.spawn(bed.open(), Map.of("FI_PROVIDER", "absent")).firstLine())
                .startsWith("libfabric has no provider for lo");
    }
}
