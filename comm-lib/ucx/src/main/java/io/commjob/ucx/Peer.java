package io.commjob.ucx;

import io.commjob.engine.api.Lane;
import io.commjob.transport.Operation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/** Another pod, and how far connecting to it has come. */
final class Peer {
    final int index;
    final UcxAddress address;

    /** One, or two if both ends dialled at once.  */
    final List<UcpEndpoint> endpoints = new ArrayList<>(0);

    /** Sends that wait for a connection to prove itself. */
    final List<Operation> waiting = new ArrayList<>(0);

    /** The native endpoint that sends use, or 0 while there is none. */
    long route;

    boolean accepted;
    List<Lane> lanes = List.of();

    @Nullable
    String failure;

    Peer(int index, UcxAddress address) {
        this.index = index;
        this.address = address;
    }
}
