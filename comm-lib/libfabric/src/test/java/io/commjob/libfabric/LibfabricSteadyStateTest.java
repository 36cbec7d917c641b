package io.commjob.libfabric;

import io.commjob.engine.api.TransportOptions;
import io.commjob.engine.harness.HeapAllocation;
import io.commjob.engine.harness.TestJob;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class LibfabricSteadyStateTest {
    @Test
    void callsBetweenPodsAllocateNothingOnceWarm() {
        TransportOptions tcp =
                new TransportOptions(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), false, false);

        HeapAllocation.assertNoneOnceWarm(TestJob.pods(1, 1).transports(() -> new LibfabricTransport(tcp)));
    }
}
