package io.commjob.sidecar.pod;

import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import io.commjob.libfabric.LibfabricTransport;
import io.commjob.transport.RdmaPreflight;
import io.commjob.ucx.UcxTransport;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Collectors;

/** Opens the transport that the job asks for. */
final class Transports {
    private Transports() {}

    /** Why this pod cannot have the RDMA that it wants, with the remedy. With RDMA disabled, nothing is looked at. */
    static Optional<String> rdmaProblem(SidecarSettings settings) {
        if (settings.transport().rdma() == Rdma.DISABLED) {
            return Optional.empty();
        }
        return RdmaPreflight.check(settings.shape().ranks(), settings.arenaBytes())
                .problem()
                .map(problem -> problem.finding() + "; " + problem.remedy());
    }

    static Transport open(SidecarSettings settings, PodIdentity identity, boolean rdma) {
        SidecarSettings.TransportSettings wire = settings.transport();
        InetAddress own = InetAddress.ofLiteral(identity.address());
        InetAddress address = wire.networkInterface().isEmpty() ? own : addressOf(wire.networkInterface(), own);
        TransportOptions options = new TransportOptions(
                new InetSocketAddress(address, settings.ports().data()), rdma, wire.sharedMemory());
        return switch (wire.backend()) {
            case UCX -> new UcxTransport(options);
            case LIBFABRIC -> new LibfabricTransport(options);
        };
    }

    /** The interface's address, of the same family as the pod's own if it has both. */
    private static InetAddress addressOf(String name, InetAddress own) {
        try {
            NetworkInterface device = NetworkInterface.getByName(name);
            if (device == null) {
                throw new TransportException("transport.interface is " + name + ", and the pod's interfaces are "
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
