package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.sidecar.rendezvous.Connection;
import io.commjob.sidecar.rendezvous.Pulse;

/** What the coordinator knows of one pod that has joined. */
final class Seat {
    final Connection connection;
    final Message.Join join;
    final Pulse pulse = new Pulse();
    Message.Heartbeat heartbeat = Message.Heartbeat.EMPTY;
    boolean done;
    boolean lost;

    Seat(Connection connection, Message.Join join) {
        this.connection = connection;
        this.join = join;
    }

    int index() {
        return join.index();
    }

    Message.Peer peer() {
        return join.peer();
    }
}
