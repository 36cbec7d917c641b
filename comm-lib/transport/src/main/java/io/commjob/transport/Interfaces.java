package io.commjob.transport;

import io.commjob.engine.api.TransportException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;

/** Finds the network interface that has the address on which a transport listens. */
public final class Interfaces {
    private Interfaces() {}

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
}
