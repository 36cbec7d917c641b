package io.commjob.ucx;

import io.commjob.engine.system.Libc;
import java.io.File;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;

/**
 * Makes a listener safe to close. UCX frees it but goes on reading the sockets that it has accepted, and its own thread
 * crashes the process if a connection request arrives on one (tcp_listener.c, tcp_sockcm_ep.c in UCX 1.22).
 */
final class ListenerSockets {
    private ListenerSockets() {}

    /** Has UCX read no socket of this address any more. It still closes them with the listener and the worker. */
    static void stopWatching(InetSocketAddress listener) {
        // The first pass may miss a socket that is accepted meanwhile. After it, none is.
        for (int pass = 0; pass < 2; pass++) {
            for (String name : Objects.requireNonNull(new File("/proc/self/fd").list())) {
                int descriptor = Integer.parseInt(name);
                if (Libc.localAddress(descriptor).equals(Optional.of(listener))) {
                    Ucp.removeEventHandler(descriptor);
                }
            }
        }
    }
}
