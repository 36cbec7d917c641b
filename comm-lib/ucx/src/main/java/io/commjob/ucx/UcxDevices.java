package io.commjob.ucx;

import io.commjob.engine.api.TransportOptions;
import io.commjob.transport.Interfaces;
import io.commjob.transport.PortSelection;
import io.commjob.transport.RdmaPort;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The devices that UCX is to open.
 *
 * @param interfaces for TCP, always with the one that peers connect to
 * @param roceGids those that the RoCE ports may send from
 */
record UcxDevices(List<String> rdmaPorts, List<String> interfaces, List<InetAddress> roceGids) {
    /** Reads sysfs under the root. The pod's interfaces have the addresses in {@code own}. */
    static UcxDevices choose(
            TransportOptions options, Map<String, String> environment, Path root, Set<InetAddress> own) {
        PortSelection selection = PortSelection.forUcx(environment);
        List<RdmaPort> ports = options.rdma() ? selection.choose(RdmaPort.usable(root, own), own) : List.of();
        Stream<String> named = selection.interfaces(RdmaPort.all(root)).stream();
        InetAddress listening = options.listenAt().getAddress();
        return new UcxDevices(
                ports.stream().map(RdmaPort::name).toList(),
                Stream.concat(named, Stream.of(Interfaces.nameOf(options.listenAt())))
                        .distinct()
                        .toList(),
                ports.stream()
                        .map(port -> port.roceGids(own))
                        // Where a port serves several of our interfaces, the one that peers connect to is meant.
                        .flatMap(gids ->
                                gids.contains(listening) ? gids.stream().filter(listening::equals) : gids.stream())
                        .distinct()
                        .toList());
    }
}
