package io.commjob.transport;

import io.commjob.engine.api.TransportException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.Set;
import java.util.stream.Collectors;

/** The network interfaces of this network namespace. */
public final class Interfaces {
    private Interfaces() {}

    /** The interface that has the address on which a transport listens. */
    public static String nameOf(InetSocketAddress listenAt) {
        InetAddress address = listenAt.getAddress();
        if (address == null || address.isAnyLocalAddress()) {
            throw new TransportException(
                    "The transport needs one IP address that peers can reach, not " + listenAt.getHostString() + ".");
        }
        // Linux answers on all of 127.0.0.0/8, though only one address is listed.
        if (address.isLoopbackAddress()) {
            return "lo";
        }
        try {
            NetworkInterface device = NetworkInterface.getByInetAddress(address);
            if (device == null) {
                throw new TransportException("No network interface has the address " + address.getHostAddress() + ".");
            }
            return device.isVirtual() ? device.getParent().getName() : device.getName();
        } catch (SocketException e) {
            throw new TransportException("The network interfaces cannot be listed: " + e.getMessage() + ".", e);
        }
    }

    public static Set<InetAddress> addresses() {
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .collect(Collectors.toSet());
        } catch (SocketException e) {
            // Java also throws this if no interface has an address.
            return Set.of();
        }
    }
}
