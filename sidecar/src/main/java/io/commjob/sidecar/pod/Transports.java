package io.commjob.sidecar.pod;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import io.commjob.libfabric.LibfabricTransport;
import io.commjob.transport.PortSelection;
import io.commjob.transport.RdmaPreflight;
import io.commjob.ucx.UcxTransport;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Opens the transport that the job asks for. */
final class Transports {
    private Transports() {}

    /** Why this pod cannot use RDMA, with the remedy, or null if it can. */
    static @Nullable String rdmaProblem(SidecarSettings settings) {
        PortSelection ports = switch (settings.transport().backend()) {
            case UCX -> PortSelection.forUcx(System.getenv());
            case LIBFABRIC -> PortSelection.ANY_ONE;
        };
        return RdmaPreflight.check(ports, settings.shape().ranks(), settings.arenaBytes())
                .problem()
                .map(problem -> problem.finding() + "; " + problem.remedy())
                .orElse(null);
    }

    static Transport open(LocalPod pod, boolean rdma) {
        return openAt(pod, pod.settings().ports().data(), rdma);
    }

    static Transport openAtAnyPort(LocalPod pod, boolean rdma) {
        return openAt(pod, 0, rdma);
    }

    private static Transport openAt(LocalPod pod, int port, boolean rdma) {
        SidecarSettings.TransportSettings transport = pod.settings().transport();
        InetAddress own = InetAddress.ofLiteral(pod.identity().address());
        InetAddress address =
                transport.networkInterface().isEmpty() ? own : addressOf(transport.networkInterface(), own);
        TransportOptions options =
                new TransportOptions(new InetSocketAddress(address, port), rdma, transport.sharedMemory());
        return open(transport.backend(), options, System.getenv());
    }

    /** Without RDMA, whose locked memory the real transport may need, and whatever devices the job has named to UCX. */
    static Transport openOnLoopback(LocalPod pod) {
        SidecarSettings.TransportSettings transport = pod.settings().transport();
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        return open(transport.backend(), new TransportOptions(anyPort, false, transport.sharedMemory()), Map.of());
    }

    private static Transport open(
            SidecarSettings.Backend backend, TransportOptions options, Map<String, String> ucxVariables) {
        return switch (backend) {
            case UCX -> new UcxTransport(options, ucxVariables);
            case LIBFABRIC -> new LibfabricTransport(options);
        };
    }

    /** The interface's address, of the same family as the pod's own if it has both. */
    private static InetAddress addressOf(String name, InetAddress own) {
        try {
            NetworkInterface device = NetworkInterface.getByName(name);
            if (device == null) {
                throw new TransportException("transport.interfaceName is " + name + ", and the pod's interfaces are "
                        + NetworkInterface.networkInterfaces()
                                .map(NetworkInterface::getName)
                                .sorted()
                                .collect(Collectors.joining(", ")));
            }
            return device.inetAddresses()
                    .filter(address -> !address.isLinkLocalAddress())
                    .min(Comparator.comparing(
                            address -> address instanceof Inet4Address != own instanceof Inet4Address))
                    .orElseThrow(() -> new TransportException("the interface " + name + " has no IP address"));
        } catch (SocketException e) {
            throw new TransportException("the network interfaces cannot be listed: " + e.getMessage(), e);
        }
    }
}
