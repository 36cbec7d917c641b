package io.commjob.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** One port of an RDMA device, as sysfs describes it. */
public record RdmaPort(String device, String number, Path folder) {
    /** Every port under this file system root, in a stable order. */
    public static List<RdmaPort> all(Path root) {
        return children(root.resolve("sys/class/infiniband")).stream()
                .flatMap(device -> children(device.resolve("ports")).stream()
                        .map(port -> new RdmaPort(
                                device.getFileName().toString(),
                                port.getFileName().toString(),
                                port)))
                .toList();
    }

    /** Every port that this machine's sysfs lists, whether or not this process may use it. */
    public static List<RdmaPort> all() {
        return all(Path.of("/"));
    }

    /** The ports of this machine that can carry traffic for this process. */
    public static List<RdmaPort> usable() {
        return usable(Path.of("/"), Interfaces.addresses());
    }

    /** The ports that can carry traffic for a process whose network interfaces have these addresses. */
    public static List<RdmaPort> usable(Path root, Set<InetAddress> own) {
        return all(root).stream()
                .filter(port -> port.mayOpen(root) && port.isActive() && port.hasGid(own))
                .toList();
    }

    /** The name that UCX and the verbs tools use, such as {@code mlx5_0:1}. */
    public String name() {
        return device + ":" + number;
    }

    /** Whether this is the name of the port or of its device. */
    boolean isCalled(String name) {
        return name.equals(name()) || name.equals(device);
    }

    /** Such as {@code mlx5_0:1 ACTIVE, InfiniBand, 200 Gb/sec (4X HDR)}. */
    public String description() {
        return name() + " " + state() + ", " + read(folder.resolve("link_layer")) + ", " + read(folder.resolve("rate"));
    }

    /** The kernel's name for the state, such as {@code DOWN}. */
    String state() {
        return read(folder.resolve("state")).replaceFirst("^\\d+: ", "");
    }

    boolean isActive() {
        return state().equals("ACTIVE");
    }

    /** 0 if unknown. */
    double gigabitsPerSecond() {
        String number = read(folder.resolve("rate")).replaceFirst(" .*", "");
        return number.matches("\\d+(\\.\\d+)?") ? Double.parseDouble(number) : 0;
    }

    boolean hasGid(Set<InetAddress> own) {
        return isRoce() ? !roceGids(own).isEmpty() : gids().findAny().isPresent();
    }

    /**
     * The GIDs that are among our own addresses, or none if this is no RoCE port. A RoCE GID is an IP address, and a
     * shared port lists those of the node and of other pods too.
     */
    public List<InetAddress> roceGids(Set<InetAddress> own) {
        return isRoce() ? gids().filter(own::contains).distinct().toList() : List.of();
    }

    /** The other kind of Ethernet port is iWARP's, whose GID is a MAC address. */
    boolean isRoce() {
        return read(folder.resolve("link_layer")).equals("Ethernet")
                && !read(folder.resolve("../../node_type").normalize()).endsWith("RNIC");
    }

    /** An unused entry reads as zeros, or not at all. */
    private Stream<InetAddress> gids() {
        return children(folder.resolve("gids")).stream()
                .map(RdmaPort::read)
                .filter(gid -> !gid.matches("[0:]*"))
                .map(InetAddress::ofLiteral);
    }

    /** The character device through which verbs reach this port. Sysfs also lists devices that a pod was not given. */
    Path deviceFile(Path root) {
        String name = children(root.resolve("sys/class/infiniband_verbs")).stream()
                .filter(verbs -> read(verbs.resolve("ibdev")).equals(device))
                .map(verbs -> verbs.getFileName().toString())
                .findFirst()
                .orElse("uverbs*");
        return root.resolve("dev/infiniband").resolve(name);
    }

    /** Uses access(2), which does not open the device but checks the file's mode and the device cgroup. */
    boolean mayOpen(Path root) {
        Path file = deviceFile(root);
        return Files.isReadable(file) && Files.isWritable(file);
    }

    private static List<Path> children(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (IOException absent) {
            return List.of();
        }
    }

    private static String read(Path file) {
        try {
            return Files.readString(file).strip();
        } catch (IOException absent) {
            return "";
        }
    }
}
