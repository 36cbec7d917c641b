package io.commjob.ucx;

import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import io.commjob.transport.AttemptKey;
import io.commjob.transport.Interfaces;
import io.commjob.transport.Operations;
import io.commjob.transport.Poller;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpConnectionRequest;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpListener;
import org.openucx.jucx.ucp.UcpListenerParams;
import org.openucx.jucx.ucp.UcpMemMapParams;
import org.openucx.jucx.ucp.UcpMemory;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/** The transport on UCX: one context, one worker and one listener, for one attempt. */
public final class UcxTransport implements Transport {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

    /** One from each pod of the largest job. */
    private static final int MAX_CONNECTION_REQUESTS = 8192;

    /** Undoes each step of construction, the last step first. */
    private final ArrayDeque<Runnable> teardown = new ArrayDeque<>();

    private final Operations operations = new Operations();
    private final ArrayDeque<UcpConnectionRequest> connectionRequests = new ArrayDeque<>();
    private final ArrayDeque<UcpMemory> registrations = new ArrayDeque<>();
    private final boolean rdma;
    private final Poller poller;
    private final Arena arena;
    private final UcpContext context;
    private final UcpWorker worker;
    private final long workerHandle;
    private final int workerDescriptor;
    private final TaggedMessages messages;
    private final UcpListener listener;
    private final UcxAddress address;
    private @Nullable Connections connections;
    private boolean closed;

    /** Starts to listen, or throws a {@link TransportException} that says why it cannot. */
    public UcxTransport(TransportOptions options) {
        this(options, System.getenv());
    }

    /** Takes {@code COMMJOB_DEVICES}, and the {@code UCX_*} variables that override our settings, from this environment. */
    @SuppressWarnings("MustBeClosedChecker") // The teardown closes the arena.
    public UcxTransport(TransportOptions options, Map<String, String> environment) {
        InetSocketAddress listenAt = options.listenAt();
        String networkInterface = Interfaces.nameOf(listenAt);
        UcxDevices devices = UcxDevices.choose(options, environment, Path.of("/"), Interfaces.addresses());
        rdma = !devices.rdmaPorts().isEmpty();
        UcxLibrary.load(options.rdma());
        long id = new SecureRandom().nextLong();
        UcpParams features = new UcpParams().requestTagFeature().requestWakeupFeature();
        UcxSettings.forContext(options, devices, environment).forEach(features::setConfig);
        try {
            poller = new Poller();
            teardown.push(poller::close);
            arena = Arena.ofShared();
            teardown.push(arena::close);
            context = checked("start on " + networkInterface, () -> new UcpContext(features));
            teardown.push(context::close);
            worker = checked("open its devices", () -> context.newWorker(new UcpWorkerParams().setClientId(id)));
            teardown.push(this::destroyWorker);
            workerHandle = worker.getNativeId();
            workerDescriptor = checked("wait for events", worker::getEventFD);
            messages = new TaggedMessages(workerHandle, operations, arena);
            teardown.addLast(messages::close);
            listener = checked(
                    "listen on " + new UcxAddress(id, listenAt),
                    () -> worker.newListener(new UcpListenerParams()
                            .setSockAddr(listenAt)
                            .setConnectionHandler(this::onConnectionRequest)));
            int port = listener.getAddress().getPort();
            address = new UcxAddress(id, new InetSocketAddress(listenAt.getAddress(), port));
        } catch (RuntimeException e) {
            teardown.forEach(Runnable::run);
            throw e;
        }
    }

    @Override
    public byte[] address() {
        return address.encode();
    }

    @Override
    public void start(int self, List<byte[]> addresses, byte[] token, PeerListener peerListener) {
        if (connections != null || closed) {
            throw new IllegalStateException("A transport serves one attempt only.");
        }
        connections = new Connections(
                worker, messages, operations, arena, self, addresses, new AttemptKey(token), peerListener);
    }

    @Override
    public void register(long start, long bytes) {
        if (!rdma || bytes == 0 || closed) {
            return;
        }
        UcpMemory memory = checked(
                "register " + bytes + " bytes for RDMA, which most often means that too little memory may be locked",
                () -> context.memoryMap(new UcpMemMapParams().setAddress(start).setLength(bytes)));
        registrations.push(memory);
    }

    @Override
    public boolean send(int peer, long tag, long start, long bytes, Completion completion) {
        return running().send(peer, tag, start, bytes, completion);
    }

    @Override
    public void receive(long tag, long start, long capacity, Completion completion) {
        messages.receive(operations.begin(Operations.ANY_PEER, running().wireTag(tag), start, capacity, completion));
    }

    @Override
    public int progress() {
        if (closed) {
            return 0;
        }
        int events = progressWorker();
        Connections started = connections;
        if (started == null) {
            return events;
        }
        for (; !connectionRequests.isEmpty(); events++) {
            started.accept(connectionRequests.removeFirst());
        }
        events += operations.deliver();
        return events + started.reportFailures();
    }

    @Override
    public void wakeOn(int descriptor) {
        poller.wakeOn(descriptor);
    }

    @Override
    public void sleep(int timeoutMs) {
        if (closed || hasPendingWork() || !Ucp.arm(workerHandle)) {
            return;
        }
        // Verbs promise an event only for completions that come after arming, and UCX does not look for earlier ones.
        if (rdma && (progressWorker() != 0 || hasPendingWork())) {
            return;
        }
        poller.sleep(workerDescriptor, timeoutMs);
    }

    @Override
    public void wakeUp() {
        poller.wakeUp();
    }

    @Override
    public List<Lane> lanes() {
        return connections == null ? List.of() : connections.lanes();
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (connections != null) {
            connections.disconnectAll();
            messages.cancelReceives();
            long deadlineNs = System.nanoTime() + CLOSE_TIMEOUT.toNanos();
            while (!connections.allDisconnected() && System.nanoTime() - deadlineNs < 0) {
                progressWorker();
                LockSupport.parkNanos(50_000);
            }
        }
        ListenerSockets.stopWatching(address.listener());
        connectionRequests.forEach(Connections::reject);
        withoutWarnings(listener::close);
        teardown.forEach(Runnable::run);
        operations.dropFinished();
    }

    private boolean hasPendingWork() {
        return connections != null
                && (operations.anyFinished() || !connectionRequests.isEmpty() || connections.anyUnreportedFailure());
    }

    private void onConnectionRequest(UcpConnectionRequest request) {
        if (connectionRequests.size() < MAX_CONNECTION_REQUESTS) {
            connectionRequests.addLast(request);
        } else {
            Connections.reject(request);
        }
    }

    /** Goes through JUCX, whose connection and error handlers may fire only under one of its own calls. */
    private int progressWorker() {
        try {
            return worker.progress();
        } catch (Exception e) {
            throw new TransportException("UCX failed while making progress (" + e.getMessage() + ").", e);
        }
    }

    private void destroyWorker() {
        withoutWarnings(() -> {
            worker.close();
            registrations.forEach(UcpMemory::deregister);
        });
    }

    /** UCX would warn of each message and connection request that closing drops on purpose. */
    private static void withoutWarnings(Runnable closing) {
        boolean defaultLogLevel = System.getenv("UCX_LOG_LEVEL") == null;
        if (defaultLogLevel) {
            Ucp.setLogLevel("error");
        }
        closing.run();
        if (defaultLogLevel) {
            Ucp.setLogLevel("warn");
        }
    }

    private Connections running() {
        if (connections == null || closed) {
            throw new IllegalStateException(closed ? "The transport is closed." : "The transport has not started.");
        }
        return connections;
    }

    private static <T> T checked(String what, Supplier<T> step) {
        try {
            return step.get();
        } catch (UcxException e) {
            String reason = "Device is busy".equals(e.getMessage()) ? "it is in use" : e.getMessage();
            throw new TransportException("UCX cannot " + what + " (" + reason + ").", e);
        }
    }
}
