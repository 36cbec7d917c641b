package io.commjob.libfabric;

import io.commjob.transport.Operation;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Another pod, and the sends to it. */
final class Peer {
    final int index;
    final long fabricAddress;

    /** Sends that the provider could not take yet, because it is connecting or full. */
    final ArrayDeque<Operation> waiting = new ArrayDeque<>(0);

    int inFlight;

    /** When the provider last accepted a send or had one in flight. The connect timeout counts from here. */
    long lastProgressNs;

    boolean reached;

    @Nullable String failure;

    Peer(int index, long fabricAddress) {
        this.index = index;
        this.fabricAddress = fabricAddress;
    }
}
