package io.commjob.libfabric;

import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import io.commjob.transport.AttemptKey;
import io.commjob.transport.Interfaces;
import io.commjob.transport.Poller;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The transport on libfabric. Two providers cannot talk to each other, so it opens TCP and, if allowed and present, EFA
 * or verbs. Once the roster is known, all pods keep the best provider that every one of them has.
 */
public final class LibfabricTransport implements Transport {
    private static final String TCP = "tcp";
    private static final String EFA = "efa";
    static final String VERBS = "verbs;ofi_rxm";
    private static final int POLL_INTERVAL_MS = 1;

    /** Without a descriptor, this many sleeps after the last event are shorter still, since more is likely to follow. */
    private static final int SHORT_SLEEPS = 1000;

    private static final long SHORT_SLEEP_NS = 50_000;

    /** The best first. */
    final List<Endpoint> endpoints = new ArrayList<>();

    private final Poller poller;
    private final byte[] address;
    private @Nullable Traffic traffic;
    private int shortSleepsLeft;
    private boolean closed;

    /** Starts to listen, or throws a {@link TransportException} that says why it cannot. */
    public LibfabricTransport(TransportOptions options) {
        // EFA's descriptor stays readable after its first event, since only a blocking read clears it, and not
        // fi_trywait (efa_rdm_cq_wait_try). So no sleep on it would last.
        this(options, EFA);
    }

    LibfabricTransport(TransportOptions options, String polledProvider) {
        InetSocketAddress listenAt = options.listenAt();
        String networkInterface = Interfaces.nameOf(listenAt);
        FabricLibrary.load();
        try {
            if (options.rdma()) {
                ProviderInfo.find(EFA, null)
                        .or(() -> ProviderInfo.find(VERBS, new InetSocketAddress(listenAt.getAddress(), 0)))
                        .or(() -> ProviderInfo.find(VERBS, null))
                        .ifPresent(info -> open(info, "open " + info.device(), polledProvider));
            }
            String listen = "listen on " + listenAt.getAddress().getHostAddress() + " port " + listenAt.getPort();
            ProviderInfo.find(TCP, listenAt).ifPresent(info -> open(info, listen, polledProvider));
            if (endpoints.isEmpty()) {
                throw new TransportException(
                        "libfabric has no provider for " + networkInterface + ": check the FI_* variables.");
            }
            poller = new Poller();
        } catch (RuntimeException e) {
            endpoints.forEach(Endpoint::close);
            throw e;
        }
        address = FabricAddress.encode(endpoints);
    }

    @Override
    public byte[] address() {
        return address.clone();
    }

    @Override
    public void start(int self, List<byte[]> addresses, byte[] token, PeerListener listener) {
        if (traffic != null || closed) {
            throw new IllegalStateException("A transport serves one attempt only.");
        }
        List<Map<String, byte[]>> roster = IntStream.range(0, addresses.size())
                .mapToObj(peer -> FabricAddress.decode(peer, addresses.get(peer)))
                .toList();
        Endpoint common = endpoints.stream()
                .filter(endpoint -> roster.stream().allMatch(names -> names.containsKey(endpoint.provider)))
                .findFirst()
                .orElseThrow(() -> new TransportException("The pods have no libfabric provider in common."));
        List<Endpoint> others = new ArrayList<>(endpoints);
        others.remove(common);
        others.forEach(Endpoint::close);
        endpoints.removeAll(others);

        List<Peer> peers = new ArrayList<>();
        for (Map<String, byte[]> names : roster) {
            int index = peers.size();
            peers.add(new Peer(index, common.insertAddress(index, Objects.requireNonNull(names.get(common.provider)))));
        }
        traffic = new Traffic(common, self, peers, new AttemptKey(token), listener);
    }

    @Override
    public void register(long start, long bytes) {
        for (Endpoint endpoint : endpoints) {
            if (isRdma(endpoint) && bytes > 0) {
                endpoint.registrations.add(start, bytes);
            }
        }
    }

    @Override
    public boolean send(int peer, long tag, long start, long bytes, Completion completion) {
        running().send(peer, tag, start, bytes, completion);
        return false;
    }

    @Override
    public void receive(long tag, long start, long capacity, Completion completion) {
        running().receive(tag, start, capacity, completion);
    }

    @Override
    public int progress() {
        int events = traffic == null || closed ? 0 : traffic.progress();
        if (events > 0) {
            shortSleepsLeft = SHORT_SLEEPS;
        }
        return events;
    }

    @Override
    public void wakeOn(int descriptor) {
        poller.wakeOn(descriptor);
    }

    @Override
    public void sleep(int timeoutMs) {
        if (closed) {
            return;
        }
        if (traffic == null) {
            poller.sleep(Poller.NO_DESCRIPTOR, timeoutMs);
            return;
        }
        traffic.checkEvents();
        if (traffic.anythingToReport() || !traffic.endpoint.arm()) {
            return;
        }
        int descriptor = traffic.endpoint.descriptor;
        if (descriptor == Poller.NO_DESCRIPTOR && shortSleepsLeft > 0 && timeoutMs > 0) {
            shortSleepsLeft--;
            LockSupport.parkNanos(SHORT_SLEEP_NS);
        } else {
            boolean mustPoll = descriptor == Poller.NO_DESCRIPTOR || traffic.anythingToRetry();
            poller.sleep(descriptor, mustPoll ? Math.min(timeoutMs, POLL_INTERVAL_MS) : timeoutMs);
        }
    }

    @Override
    public void wakeUp() {
        poller.wakeUp();
    }

    @Override
    public List<Lane> lanes() {
        if (traffic == null) {
            return List.of();
        }
        Endpoint endpoint = traffic.endpoint;
        return traffic.peers.stream()
                .filter(peer -> peer.reached)
                .map(peer -> new Lane(peer.index, endpoint.provider, endpoint.device, isRdma(endpoint)))
                .toList();
    }

    @Override
    public void close() {
        closed = true;
        endpoints.forEach(Endpoint::close);
        endpoints.clear();
        poller.close();
        if (traffic != null) {
            traffic.dropReports();
        }
    }

    private void open(ProviderInfo info, String purpose, String polledProvider) {
        endpoints.add(new Endpoint(info, purpose, info.provider().equals(polledProvider)));
    }

    private Traffic running() {
        if (traffic == null || closed) {
            throw new IllegalStateException(closed ? "The transport is closed." : "The transport has not started.");
        }
        return traffic;
    }

    private static boolean isRdma(Endpoint endpoint) {
        return !endpoint.provider.equals(TCP);
    }
}
