package io.commjob.e2e.rdma;

import io.commjob.conformance.Outcome;
import io.commjob.conformance.Pod;
import io.commjob.conformance.Testbed;
import io.commjob.engine.api.TransportOptions;
import io.commjob.libfabric.LibfabricTransport;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Sends a message each way over libfabric, between pods at the two addresses in the arguments. */
public final class Ipv6Exchange {
    private Ipv6Exchange() {}

    public static void main(String[] addresses) {
        try (Testbed here = testbed(addresses[0]);
                Testbed there = testbed(addresses[1])) {
            Pod[] pods = {here.open(), there.open()};
            here.start(pods);
            for (int to = 0; to < pods.length; to++) {
                Outcome received = pods[to].receive(0, here.zeros(8));
                Outcome sent = pods[1 - to].send(to, 0, here.zeros(8));
                here.await(() -> {
                    there.progress();
                    return sent.failure() != null || received.ended();
                });
                System.out.println(received.ended() ? "received " + received.bytes() : sent.failure());
            }
        }
    }

    private static Testbed testbed(String address) {
        InetSocketAddress listenAt = new InetSocketAddress(InetAddress.ofLiteral(address), 0);
        return new Testbed(LibfabricTransport.class, new TransportOptions(listenAt, false, false));
    }
}
