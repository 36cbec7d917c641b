package io.commjob.transport;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which RDMA ports a transport opens. Each costs tens of megabytes, so it opens only those that will carry data.
 *
 * @param names the devices that the user has named, which may include TCP interfaces; if none, any port will do
 */
public record PortSelection(List<String> names, int maxPorts) {
    /** libfabric opens one device, and chooses it itself. */
    public static final PortSelection ANY_ONE = new PortSelection(List.of(), 1);

    /** As many as UCX stripes a message over by default. */
    private static final int DEFAULT_PORTS = 2;

    /** From {@code transport.devices} and the user's own variables for UCX, which win. */
    public static PortSelection forUcx(Map<String, String> environment) {
        String given = environment.get("UCX_NET_DEVICES");
        if (given != null) {
            // UCX opens every match. If the value is more than a list of names, assume that all ports match.
            boolean plain = !given.equals("all") && given.matches("[\\w.:,-]+");
            return new PortSelection(plain ? split(given) : List.of(), Integer.MAX_VALUE);
        }
        List<String> names = split(environment.getOrDefault("COMMJOB_DEVICES", ""));
        String rails =
                environment.getOrDefault("UCX_MAX_RNDV_RAILS", environment.getOrDefault("UCX_MAX_RNDV_LANES", ""));
        if (rails.matches("[1-9]\\d{0,8}")) {
            return new PortSelection(names, Integer.parseInt(rails));
        }
        return new PortSelection(names, names.isEmpty() ? DEFAULT_PORTS : Integer.MAX_VALUE);
    }

    public boolean allows(RdmaPort port) {
        return names.isEmpty() || names.stream().anyMatch(port::isCalled);
    }

    /** The fastest of the usable ports, and among equals the first by name, so that like nodes choose alike. */
    public List<RdmaPort> choose(List<RdmaPort> usable, Set<InetAddress> own) {
        return usable.stream()
                .filter(this::allows)
                .sorted(Comparator.comparing((RdmaPort port) -> isUnconfigured(port, own))
                        .thenComparingDouble(port -> -port.gigabitsPerSecond())
                        .thenComparing(RdmaPort::name))
                .limit(maxPorts)
                .toList();
    }

    /** The names that are none of these ports, and so stand for TCP interfaces. */
    public List<String> interfaces(List<RdmaPort> all) {
        return names.stream()
                .filter(name -> all.stream().noneMatch(port -> port.isCalled(name)))
                .toList();
    }

    /** Any Ethernet interface that is up has a link-local address, whether or not it is meant for RoCE. */
    private static boolean isUnconfigured(RdmaPort port, Set<InetAddress> own) {
        return port.isRoce() && port.roceGids(own).stream().allMatch(InetAddress::isLinkLocalAddress);
    }

    private static List<String> split(String names) {
        return Arrays.stream(names.split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
