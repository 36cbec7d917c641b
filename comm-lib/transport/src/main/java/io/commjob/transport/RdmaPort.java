package io.commjob.transport;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One port of an RDMA device, as sysfs describes it. */
public record RdmaPort(String device, String number, Path folder) {
    /** Every port under this file system root, in a stable order. */
    static List<RdmaPort> all(Path root) {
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
        Path root = Path.of("/");
        return all(root).stream()
                .filter(port -> port.mayOpen(root) && port.isActive() && port.hasGid())
                .toList();
    }

    /** The name that UCX and the verbs tools use, such as {@code mlx5_0:1}. */
    public String name() {
        return device + ":" + number;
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

    /** Entries that belong to another network namespace read as zeros, or not at all. */
    boolean hasGid() {
        return children(folder.resolve("gids")).stream()
                .anyMatch(gid -> !read(gid).matches("[0:]*"));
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
