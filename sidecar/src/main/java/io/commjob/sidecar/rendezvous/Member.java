package io.commjob.sidecar.rendezvous;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.sidecar.support.Loop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A sidecar's line to the coordinator for one attempt. Until the roster comes, nothing has started, so it calls again
 * whatever goes wrong. After that a loss is final. All methods run on the loop.
 */
public final class Member implements AutoCloseable {
    private static final long FIRST_PAUSE_MS = 10;
    private static final long LONGEST_PAUSE_MS = 1000;

    /** Hears from the coordinator, on the loop. */
    public interface Listener {
        /** Takes the roster or the end first, and later messages in order. */
        void received(Message message);

        /** Joining has failed for now. */
        void delayed(String reason);

        /** The coordinator has closed the connection, or has fallen silent. */
        void lost(boolean silent);

        /** What to say in the next heartbeat. */
        Message.Heartbeat heartbeat();
    }

    private final Loop loop;
    private final JobSecret secret;
    private final Message.Join join;
    private final Listener listener;
    private final Pulse pulse = new Pulse();
    private final Loop.Timer turns;
    private Order.Run order;
    private @Nullable Connection connection;
    private long pauseMs = FIRST_PAUSE_MS;
    private boolean admitted;
    private boolean closed;

    public Member(
            Loop loop, JobSecret secret, Order.Run order, Message.Join join, Duration peerTimeout, Listener listener) {
        this.loop = loop;
        this.secret = secret;
        this.order = order;
        this.join = join;
        this.listener = listener;
        this.turns = loop.every(Pulse.interval(peerTimeout), this::turn);
        dial();
    }

    public boolean coordinatorIsFading() {
        return pulse.isFading();
    }

    /** The same attempt has a new coordinator, because pod 0 was replaced before anything started. */
    public void redirect(Order.Run newOrder) {
        order = newOrder;
        pauseMs = FIRST_PAUSE_MS;
    }

    public void send(Message message) {
        if (connection != null) {
            connection.send(message);
        }
    }

    @Override
    public void close() {
        closed = true;
        turns.cancel();
        hangUp();
    }

    private void dial() {
        if (closed) {
            return;
        }
        Order.Run target = order;
        Thread.startVirtualThread(() -> {
            try {
                Connection dialled = Connection.dial(new InetSocketAddress(target.host(), target.port()), secret);
                loop.execute(() -> connected(dialled));
            } catch (IOException e) {
                String reason = "cannot join the coordinator at %s port %d: %s"
                        .formatted(target.host(), target.port(), e.getMessage());
                loop.execute(() -> dialLater(reason));
            }
        });
    }

    private void connected(Connection dialled) {
        if (closed) {
            dialled.close();
            return;
        }
        connection = dialled;
        pulse.heard();
        dialled.send(join);
        dialled.listen(loop, this::received, () -> broken(false));
    }

    private void received(Message message) {
        pulse.heard();
        if (message instanceof Message.Refused refused) {
            dialLater(refused.reason());
        } else if (!(message instanceof Message.Ping)) {
            admitted = true;
            listener.received(message);
        }
    }

    private void turn() {
        if (connection == null) {
            return;
        }
        if (pulse.lostAfterTurn()) {
            broken(true);
        } else {
            send(listener.heartbeat());
        }
    }

    private void broken(boolean silent) {
        if (admitted) {
            close();
            listener.lost(silent);
        } else {
            dialLater("the coordinator went away before all pods had joined");
        }
    }

    private void dialLater(String reason) {
        hangUp();
        if (!closed) {
            listener.delayed(reason);
            loop.after(Duration.ofMillis(pauseMs), this::dial);
            pauseMs = Math.min(LONGEST_PAUSE_MS, pauseMs * 9 / 8);
        }
    }

    private void hangUp() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
