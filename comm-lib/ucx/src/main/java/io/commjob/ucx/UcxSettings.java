package io.commjob.ucx;

import io.commjob.engine.api.TransportOptions;
import java.net.Inet6Address;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Our defaults for UCX, named without the {@code UCX_} prefix. The user's variables override them. */
final class UcxSettings {
    /** Holds a message of 256 KiB and its header, for one system call. UCX's own 8 KiB is several times slower. */
    private static final String SEGMENT_SIZE = "260k";

    private UcxSettings() {}

    /** What UCX reads when it is loaded. */
    static Map<String, String> forProcess(boolean rdma) {
        return Map.of(
                // The JVM needs its signals for itself.
                "ERROR_SIGNALS", "",
                "DEBUG_SIGNO", "0",
                "LOG_FILE", "stderr",
                "VFS_ENABLE", "n",
                // Only registered memory needs hooks on mmap, and UCX spins for 0.4 s to install them.
                "MEM_EVENTS", rdma ? "y" : "n",
                "MODULES", rdma ? "^cuda,rocm,rdmacm" : "cma");
    }

    /** The configuration of one UCP context. */
    static Map<String, String> forContext(
            TransportOptions options, UcxDevices devices, Map<String, String> environment) {
        Map<String, String> settings = new LinkedHashMap<>();
        List<String> transports = new ArrayList<>(List.of("tcp"));
        List<String> names = new ArrayList<>(devices.rdmaPorts());
        names.addAll(devices.interfaces());
        if (!devices.rdmaPorts().isEmpty()) {
            transports.add("ib");
            useEveryPort(settings, devices, environment);
            sendFromOwnGids(settings, devices, environment);
        } else {
            // With nothing to register, UCX needs no registration cache, which would hook the JVM's mmap.
            settings.put("RCACHE_ENABLE", "n");
        }
        if (options.sharedMemory()) {
            // Unlike UCX's queues in shared memory, CMA leaves wake-ups to TCP, so they cross network namespaces.
            transports.add("cma");
            settings.put("CMA_MEMORY_INVALIDATE", "y");
        }
        if (transports.size() == 1) {
            String named = environment.getOrDefault("UCX_NET_DEVICES", String.join(",", names));
            tuneForTcpAlone(settings, named.contains(",") || named.equals("all"));
        }
        settings.put("TLS", String.join(",", transports));
        settings.put("NET_DEVICES", String.join(",", names));
        connectOverTcp(settings, options.listenAt().getAddress() instanceof Inet6Address);

        // UCX refuses a send segment longer than the receive segment, so a user's value for one sets both.
        String segment = environment.getOrDefault(
                "UCX_TCP_TX_SEG_SIZE", environment.getOrDefault("UCX_TCP_RX_SEG_SIZE", SEGMENT_SIZE));
        settings.put("TCP_TX_SEG_SIZE", segment);
        settings.put("TCP_RX_SEG_SIZE", segment);

        settings.keySet().removeIf(name -> environment.containsKey("UCX_" + name));
        return settings;
    }

    /** A port beyond the rails would be open, and listed as a lane, but carry nothing. */
    private static void useEveryPort(
            Map<String, String> settings, UcxDevices devices, Map<String, String> environment) {
        int ports = devices.rdmaPorts().size();
        if (ports > 1 && !environment.containsKey("UCX_MAX_RNDV_LANES")) {
            settings.put("MAX_RNDV_RAILS", Integer.toString(ports));
        }
    }

    /** UCX would take the first GID of a port, which on a shared one is the node's or another pod's. */
    private static void sendFromOwnGids(
            Map<String, String> settings, UcxDevices devices, Map<String, String> environment) {
        // UCX refuses subnets together with an index. Its variables may have a transport's prefix, or none.
        boolean chosenByUser =
                environment.keySet().stream().anyMatch(name -> name.matches("UCX_(\\w+_)?(GID_INDEX|ROCE_SUBNETS)"));
        if (!chosenByUser && !devices.roceGids().isEmpty()) {
            settings.put(
                    "IB_ROCE_SUBNETS",
                    devices.roceGids().stream()
                            .map(gid -> gid.getHostAddress() + "/" + gid.getAddress().length * Byte.SIZE)
                            .collect(Collectors.joining(",")));
        }
    }

    private static void connectOverTcp(Map<String, String> settings, boolean ipv6) {
        // A pod's address is seldom on its RDMA device. UCX adds the verbs lanes once connected.
        settings.put("SOCKADDR_TLS_PRIORITY", "tcp");
        settings.put("TCP_AF_PRIO", ipv6 ? "inet6,inet" : "inet,inet6");
        settings.put("TCP_BRIDGE_ENABLE", "y");
        // An unreachable peer must not hold up the engine's thread in connect().
        settings.put("TCP_CONN_NB", "y");
        // The next attempt listens on the same port at once.
        settings.put("TCP_CM_REUSEADDR", "y");
        // A stray request longer than this makes UCX's listener spin.
        settings.put("TCP_CM_PRIV_DATA_LEN", "32k");
    }

    private static void tuneForTcpAlone(Map<String, String> settings, boolean severalDevices) {
        settings.put("RNDV_SCHEME", "put_zcopy");
        // UCX copies an eager message out of its receive segment. Of a put it copies only the first segment, and
        // reads the rest in place, but the handshake pays only from three segments on. It stripes only puts.
        settings.put("RNDV_THRESH", severalDevices ? "100k" : "780k");
    }
}
