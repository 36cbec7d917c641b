package io.commjob.libfabric;

import io.commjob.transport.Interfaces;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A link-local IPv6 address needs a scope, which names one of this pod's interfaces. No other address may have one. */
final class Ipv6Scopes {
    private static final int AF_INET6 = 10;

    // sockaddr_in6
    private static final int SOCKADDR_BYTES = 28;
    private static final int FAMILY = 0;
    private static final int SCOPE = 24;

    private Ipv6Scopes() {}

    /** One of our addresses, for getaddrinfo(3). Java gives a scope to every address of an interface, or to none. */
    static String literal(InetSocketAddress own) {
        InetAddress address = own.getAddress();
        String unscoped = address.getHostAddress().replaceFirst("%.*", "");
        return address instanceof Inet6Address && address.isLinkLocalAddress()
                ? unscoped + "%" + Interfaces.nameOf(own)
                : unscoped;
    }

    /** A peer's endpoint name with our scope in place of its own, which is an interface's number in the peer's pod. */
    static byte[] localize(byte[] peerName, byte[] ownName) {
        if (!isIpv6(peerName) || !isIpv6(ownName)) {
            return peerName;
        }
        byte[] name = peerName.clone();
        System.arraycopy(ownName, SCOPE, name, SCOPE, Integer.BYTES);
        return name;
    }

    private static boolean isIpv6(byte[] name) {
        return name.length == SOCKADDR_BYTES
                && ByteBuffer.wrap(name).order(ByteOrder.nativeOrder()).getShort(FAMILY) == AF_INET6;
    }
}
