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
    long heartbeatAtNs;
    boolean started;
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

    /** As it would be now, if the call still waits. */
    long longestWaitMs() {
        long waitedMs = heartbeat.longestWaitMs();
        return waitedMs == 0 ? 0 : waitedMs + Math.min(waitedMs, (System.nanoTime() - heartbeatAtNs) / 1_000_000);
    }
}
