package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.sidecar.rendezvous.ControlConnection;
import io.commjob.sidecar.rendezvous.HeartbeatMonitor;

/** What the coordinator knows of one pod that has joined. */
final class JoinedPod {
    final ControlConnection connection;
    final Message.Join join;
    final HeartbeatMonitor monitor = new HeartbeatMonitor();
    Message.Heartbeat heartbeat = Message.Heartbeat.EMPTY;
    boolean lost;

    JoinedPod(ControlConnection connection, Message.Join join) {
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
