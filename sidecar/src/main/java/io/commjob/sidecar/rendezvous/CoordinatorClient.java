package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.status.Cause;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sidecar's connection to the coordinator for one attempt. Until the roster arrives no rank has started, so it
 * reconnects after any failure. After that a loss ends the attempt. All methods run on the loop.
 */
public final class CoordinatorClient implements AutoCloseable {
    private static final long MIN_BACKOFF_MS = 10;
    private static final long MAX_BACKOFF_MS = 1000;

    /** Called on the loop. */
    public interface Listener {
        /** Each new reason for a failed join arrives as a Refused message, and the loss of the coordinator as an End. */
        void received(Message message);

        /** The next heartbeat to send. */
        Message.Heartbeat heartbeat();
    }

    private final ControlLoop loop;
    private final JobSecret secret;
    private final Message.Join join;
    private final Duration peerTimeout;
    private final Listener listener;
    private final HeartbeatMonitor monitor = new HeartbeatMonitor();
    private final ControlLoop.Timer ticks;
    private Order.Run order;
    private @Nullable ControlConnection connection;
    private long backoffMs = MIN_BACKOFF_MS;
    private List<Message.Peer> roster = List.of();
    private String lastRefusal = "";
    private boolean ended;
    private boolean closed;

    public CoordinatorClient(
            ControlLoop loop,
            JobSecret secret,
            Order.Run order,
            Message.Join join,
            Duration peerTimeout,
            Listener listener) {
        this.loop = loop;
        this.secret = secret;
        this.order = order;
        this.join = join;
        this.peerTimeout = peerTimeout;
        this.listener = listener;
        this.ticks = loop.every(HeartbeatMonitor.interval(peerTimeout), this::tick);
        connect();
    }

    public boolean coordinatorSuspect() {
        return monitor.isSuspect();
    }

    public void redirect(Order.Run newOrder) {
        order = newOrder;
        backoffMs = MIN_BACKOFF_MS;
    }

    public void send(Message message) {
        if (connection != null) {
            connection.send(message);
        }
    }

    @Override
    public void close() {
        closed = true;
        ticks.cancel();
        disconnect();
    }

    private void connect() {
        if (closed) {
            return;
        }
        Order.Run target = order;
        Thread.startVirtualThread(() -> {
            try {
                ControlConnection opened =
                        ControlConnection.connect(new InetSocketAddress(target.host(), target.port()), secret);
                loop.execute(() -> connected(opened));
            } catch (IOException e) {
                String reason = "cannot join the coordinator at %s port %d: %s"
                        .formatted(target.host(), target.port(), e.getMessage());
                loop.execute(() -> reconnectLater(reason));
            }
        });
    }

    private void connected(ControlConnection opened) {
        if (closed) {
            opened.close();
            return;
        }
        connection = opened;
        monitor.reset();
        opened.send(join);
        opened.listen(loop, this::received, () -> lost(false));
    }

    private void received(Message message) {
        monitor.reset();
        if (message instanceof Message.Roster arrived) {
            roster = arrived.peers();
        }
        ended |= message instanceof Message.End;
        if (message instanceof Message.Refused refused) {
            reconnectLater(refused.reason());
        } else if (!(message instanceof Message.Ping)) {
            listener.received(message);
        }
    }

    private void tick() {
        if (connection == null) {
            return;
        }
        if (monitor.expiresOnTick()) {
            lost(true);
        } else {
            send(listener.heartbeat());
        }
    }

    private void lost(boolean silent) {
        if (ended) {
            close();
        } else if (roster.isEmpty()) {
            reconnectLater("the coordinator went away before all pods had joined");
        } else {
            Cause cause = HeartbeatMonitor.causeOfLoss(roster, 0, join.index(), silent, peerTimeout);
            // A coordinator that resumes would otherwise see only a closed connection, and blame this pod.
            send(Message.Fault.of(cause));
            close();
            listener.received(new Message.End(cause));
        }
    }

    private void reconnectLater(String reason) {
        disconnect();
        if (!closed && !reason.equals(lastRefusal)) {
            lastRefusal = reason;
            listener.received(new Message.Refused(reason));
        }
        loop.after(Duration.ofMillis(backoffMs), this::connect);
        backoffMs = Math.min(MAX_BACKOFF_MS, backoffMs * 9 / 8);
    }

    private void disconnect() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
