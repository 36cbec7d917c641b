package io.commjob.sidecar.remote;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Remote;
import io.commjob.control.protocol.Message.Remote.Step;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.support.Text;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pod's part in remote start, for one attempt. It connects this pod's agents to other pods, and other pods' agents
 * to this pod's server, and never looks at what they say. Runs on the sidecar's loop.
 */
public final class RemoteStart implements AutoCloseable {
    /** The server starts after the engine, which may take long to register its arenas. */
    private static final Duration SERVER_TIMEOUT = Duration.ofMinutes(2);

    private static final Duration LINGER = Duration.ofSeconds(2);
    private static final int MAX_ECHOED_CHARS = 100;

    /** An end of a stream in this pod: the pod of the other end, and this end's number. */
    private record Key(int pod, long end) {}

    private final ControlLoop loop;
    private final Consumer<Message> coordinator;
    private final HostTable hosts;
    private final String ownName;
    private final int ownIndex;
    private final RemoteSocket socket;
    private final Map<Key, StreamEnd> ends = new HashMap<>();
    private final SequencedMap<Key, ControlLoop.Timer> awaitingServer = new LinkedHashMap<>();
    private @Nullable SocketChannel idleServer;
    private long lastEnd;
    private boolean reachedOtherPod;
    private boolean closing;
    private boolean closed;

    public RemoteStart(
            SidecarSettings settings, List<Message.Peer> peers, ControlLoop loop, Consumer<Message> coordinator)
            throws IOException {
        this.loop = loop;
        this.coordinator = coordinator;
        ownIndex = settings.shape().index();
        ownName = peers.get(ownIndex).name();
        hosts = new HostTable(settings.jobName(), peers, ownIndex);
        RemoteFiles.write(
                settings.directory(), hosts, ownIndex, peers.get(ownIndex).host());
        socket = new RemoteSocket(settings.directory().remoteSocket(), loop, this::connected);
    }

    /** Whether an agent of this pod has asked for a command in another. */
    public boolean reachedOtherPod() {
        return reachedOtherPod;
    }

    public void received(Remote message) {
        Key key = new Key(message.pod(), message.end());
        StreamEnd end = ends.get(key);
        if (message.step() == Step.OPEN) {
            opened(key);
        } else if (message.step() == Step.CLOSE) {
            forget(key, message.data());
        } else if (end != null && message.step() == Step.ACCEPT) {
            end.start();
        } else if (end != null && message.step() == Step.DATA) {
            end.write(message.data());
        } else if (end != null) {
            end.acknowledged();
        }
    }

    /** mpirun may exit a moment before its daemons do, so commands that still run get a little time. */
    public void closeWhenIdle() {
        closing = true;
        loop.after(ends.isEmpty() ? Duration.ZERO : LINGER, this::close);
    }

    /** Ends every stream, and the server. The commands get SIGTERM. */
    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        socket.close();
        List.copyOf(awaitingServer.keySet()).forEach(key -> end(key, ended()));
        List.copyOf(ends.keySet()).forEach(key -> end(key, ended()));
        if (idleServer != null) {
            RemoteSocket.closeQuietly(idleServer);
        }
    }

    private void connected(SocketChannel channel, String line) {
        if (!closed && line.startsWith("start ")) {
            start(channel, line.substring("start ".length()));
        } else if (!closed && line.equals("serve") && idleServer == null) {
            idleServer = channel;
            serveNext();
        } else {
            RemoteSocket.closeQuietly(channel);
        }
    }

    private void start(SocketChannel agent, String host) {
        OptionalInt pod = hosts.indexOf(host);
        if (pod.isEmpty()) {
            String name = Text.printable(Text.clip(host, MAX_ECHOED_CHARS));
            refuse(
                    agent,
                    "unknown \"%s\" is not one of this job's pods, which are %s".formatted(name, hosts.describe()));
        } else if (isFull()) {
            refuse(agent, "error " + full());
        } else {
            reachedOtherPod |= pod.getAsInt() != ownIndex;
            lastEnd += 2;
            Key key = new Key(pod.getAsInt(), lastEnd);
            add(key, agent);
            send(key, Step.OPEN, "");
        }
    }

    private static void refuse(SocketChannel agent, String line) {
        RemoteSocket.answer(agent, line);
        RemoteSocket.closeQuietly(agent);
    }

    private void opened(Key key) {
        if (closed || isFull()) {
            send(key, Step.CLOSE, closed ? ended() : full());
            return;
        }
        awaitingServer.put(key, loop.after(SERVER_TIMEOUT, () -> end(key, "pod " + ownName + " does not answer")));
        serveNext();
    }

    private void serveNext() {
        if (idleServer != null && !awaitingServer.isEmpty()) {
            Map.Entry<Key, ControlLoop.Timer> next = awaitingServer.pollFirstEntry();
            next.getValue().cancel();
            send(next.getKey(), Step.ACCEPT, "");
            add(next.getKey(), idleServer).start();
            idleServer = null;
        }
    }

    private StreamEnd add(Key key, SocketChannel channel) {
        StreamEnd end = new StreamEnd(channel, loop, (step, data) -> fromLocalEnd(key, step, data));
        ends.put(key, end);
        return end;
    }

    private void fromLocalEnd(Key key, Step step, String data) {
        if (ends.containsKey(key)) {
            send(key, step, data);
            if (step == Step.CLOSE) {
                forget(key, data);
            }
        }
    }

    private void end(Key key, String reason) {
        send(key, Step.CLOSE, reason);
        forget(key, reason);
    }

    private void forget(Key key, String reason) {
        ControlLoop.Timer deadline = awaitingServer.remove(key);
        if (deadline != null) {
            deadline.cancel();
        }
        StreamEnd end = ends.remove(key);
        if (end != null) {
            end.close(reason);
        }
        if (closing && ends.isEmpty()) {
            close();
        }
    }

    private void send(Key key, Step step, String data) {
        coordinator.accept(new Remote(key.pod(), key.end() ^ 1, step, data));
    }

    private boolean isFull() {
        return ends.size() + awaitingServer.size() >= Remote.MAX_STREAMS;
    }

    private String full() {
        return "pod " + ownName + " already takes part in " + Remote.MAX_STREAMS
                + " remote commands, which is the limit";
    }

    private String ended() {
        return "pod " + ownName + " starts no more commands, because the attempt is ending";
    }
}
