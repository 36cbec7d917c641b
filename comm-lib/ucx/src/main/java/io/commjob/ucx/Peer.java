package io.commjob.ucx;

import io.commjob.engine.api.Lane;
import io.commjob.transport.Operation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/** Another pod, and the state of the connection to it. */
final class Peer {
    final int index;
    final UcxAddress address;

    /** One, or two if both ends connected at once. */
    final List<UcpEndpoint> endpoints = new ArrayList<>(0);

    /** Sends that wait for the handshake. */
    final List<Operation> waiting = new ArrayList<>(0);

    /** The native endpoint that sends use, or 0 while there is none. */
    long sendEndpoint;

    boolean accepted;
    List<Lane> lanes = List.of();

    @Nullable String failure;

    Peer(int index, UcxAddress address) {
        this.index = index;
        this.address = address;
    }
}
