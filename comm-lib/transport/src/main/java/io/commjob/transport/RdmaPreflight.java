package io.commjob.transport;

import static java.util.stream.Collectors.joining;

import io.commjob.engine.api.MemoryBudget;
import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Whether this process can use RDMA and, if not, why not and what to do. It reads sysfs and opens no device.
 *
 * @param ports the ports that the selection comes to, such as {@code mlx5_0:1}
 * @param problem the first check that failed, if any did
 */
public record RdmaPreflight(List<String> ports, Optional<Problem> problem) {
    /** What a transport locks for each port besides the engine's memory: its queues and their buffers. */
    private static final long QUEUE_BYTES_PER_PORT = 40L << 20;

    private static final long STAGING_BYTES_PER_RANK = 4L << 20;
    private static final int CAP_IPC_LOCK = 14;

    /** The finding and the remedy are clauses, with no capital and no full stop. */
    public record Problem(String finding, String remedy) {}

    /** Checks for a sidecar that serves this many ranks, each with an arena of this size. */
    public static RdmaPreflight check(PortSelection selection, int ranks, long arenaBytes) {
        return check(
                Path.of("/"),
                Interfaces.addresses(),
                selection,
                registeredBytes(ranks, arenaBytes),
                Libc.lockedMemoryLimit());
    }

    /** The most that an engine registers with each device. */
    public static long registeredBytes(int ranks, long arenaBytes) {
        return ranks * (arenaBytes + STAGING_BYTES_PER_RANK) + MemoryBudget.totalBytes(ranks);
    }

    static RdmaPreflight check(
            Path root, Set<InetAddress> own, PortSelection selection, long registeredBytes, long lockedMemoryLimit) {
        List<RdmaPort> all = RdmaPort.all(root);
        if (all.isEmpty()) {
            return failed(
                    "there is no RDMA device",
                    "run on a node that has one, with its driver loaded, and request it in transport.resources");
        }
        List<RdmaPort> allowed = all.stream().filter(selection::allows).toList();
        if (allowed.isEmpty()) {
            return failed(
                    "the job names the devices " + String.join(", ", selection.names()) + ", and the RDMA ports are "
                            + list(all, RdmaPort::name),
                    "name one of those in transport.devices, or in UCX_NET_DEVICES if that is set");
        }
        List<RdmaPort> given = allowed.stream()
                .filter(port -> Files.exists(port.deviceFile(root)))
                .toList();
        if (given.isEmpty()) {
            return failed(
                    "the node has " + list(allowed, RdmaPort::device) + ", but /dev/infiniband here holds none of them",
                    "request the device plugin's resource in transport.resources");
        }
        List<RdmaPort> permitted =
                given.stream().filter(port -> port.mayOpen(root)).toList();
        if (permitted.isEmpty()) {
            return failed(
                    "this user may not open " + list(given, port -> "/" + root.relativize(port.deviceFile(root))),
                    "give it mode 0666 on the node, and get it from a device plugin rather than a hostPath volume");
        }
        List<RdmaPort> active = permitted.stream().filter(RdmaPort::isActive).toList();
        if (active.isEmpty()) {
            return failed(
                    list(permitted, port -> "port " + port.name() + " is " + port.state()),
                    "check the cable, then the subnet manager for InfiniBand or the interface's link for RoCE");
        }
        List<RdmaPort> usable = active.stream().filter(port -> port.hasGid(own)).toList();
        if (usable.isEmpty()) {
            return failed(
                    "there is no GID in this network namespace for " + list(active, RdmaPort::name),
                    "give the pod an interface of that device with an IP address, through Multus or hostNetwork");
        }
        List<RdmaPort> opened = selection.choose(usable, own);
        List<String> names = opened.stream().map(RdmaPort::name).toList();
        // Each device pins the memory separately, and each pin counts against the limit.
        long devices = opened.stream().map(RdmaPort::device).distinct().count();
        long needed = devices * registeredBytes + opened.size() * QUEUE_BYTES_PER_PORT;
        if (needed > lockedMemoryLimit && !mayLockWithoutLimit(root)) {
            Problem problem = new Problem(
                    "it needs " + Math.ceilDiv(needed, 1 << 20) + " MiB of locked memory and the limit is "
                            + (lockedMemoryLimit >> 20) + " MiB",
                    "set LimitMEMLOCK=infinity for the node's container runtime (ulimit -l outside Kubernetes),"
                            + " set transport.lockMemory, or lower sharedMemory");
            return new RdmaPreflight(names, Optional.of(problem));
        }
        return new RdmaPreflight(names, Optional.empty());
    }

    /** The kernel honours the capability only in the initial user namespace, which maps every UID to itself. */
    private static boolean mayLockWithoutLimit(Path root) {
        try {
            return Files.readString(root.resolve("proc/self/uid_map")).strip().matches("0\\s+0\\s+4294967295")
                    && Files.readAllLines(root.resolve("proc/self/status")).stream()
                            .filter(line -> line.startsWith("CapEff:"))
                            .map(line -> line.substring("CapEff:".length()).strip())
                            .anyMatch(bits -> (Long.parseUnsignedLong(bits, 16) & (1L << CAP_IPC_LOCK)) != 0);
        } catch (IOException unknown) {
            return false;
        }
    }

    private static String list(List<RdmaPort> ports, Function<RdmaPort, String> words) {
        return ports.stream().map(words).distinct().collect(joining(", "));
    }

    private static RdmaPreflight failed(String finding, String remedy) {
        return new RdmaPreflight(List.of(), Optional.of(new Problem(finding, remedy)));
    }
}
