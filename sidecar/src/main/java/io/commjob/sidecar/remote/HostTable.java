package io.commjob.sidecar.remote;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.support.MessageFormat;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** The names by which mpirun knows the pods of one attempt. */
final class HostTable {
    private final String job;
    private final List<Peer> peers;
    private final Map<String, Long> podsAtAddress;
    private final List<String> listedNames = new ArrayList<>();
    private final Map<String, Integer> indexes = new HashMap<>();

    HostTable(String job, List<Peer> peers, int ownIndex) {
        this.job = job;
        this.peers = peers;
        podsAtAddress = peers.stream().collect(Collectors.groupingBy(Peer::host, Collectors.counting()));
        Map<String, Integer> podsOfRole = new HashMap<>();
        for (int index = 0; index < peers.size(); index++) {
            Peer peer = peers.get(index);
            String hostName = job + "-" + peer.role() + "-" + (podsOfRole.merge(peer.role(), 1, Integer::sum) - 1);
            String listed = aliasOf(index).orElse(hostName + "." + job);
            listedNames.add(listed);
            indexes.put(listed, index);
            indexes.put(hostName, index);
            indexes.put(hostName + "." + job, index);
            indexes.put(peer.name(), index);
            if (aliasOf(index).isEmpty()) {
                indexes.put(peer.host(), index);
            }
        }
        indexes.put("localhost", ownIndex);
        indexes.put("127.0.0.1", ownIndex);
    }

    /**
     * A loopback address that stands for a pod which shares its own, under commjob run or with hostNetwork. mpirun
     * would take that pod for its own host, and start the ranks beside itself. Unlike a made-up name, it needs no DNS.
     */
    Optional<String> aliasOf(int index) {
        String address = peers.get(index).host();
        boolean shared = podsAtAddress.getOrDefault(address, 0L) > 1
                || InetAddress.ofLiteral(address).isLoopbackAddress();
        return shared ? Optional.of("127.0." + (2 + index / 256) + "." + index % 256) : Optional.empty();
    }

    /** Finds a pod by its name, its address, its host name, or its name in the job's DNS domain. */
    OptionalInt indexOf(String host) {
        String name = host.toLowerCase(Locale.ROOT);
        int domain = name.indexOf("." + job + ".");
        Integer index = indexes.get(domain < 0 ? name : name.substring(0, domain));
        return index == null ? OptionalInt.empty() : OptionalInt.of(index);
    }

    /** A line for each pod that has slots, in the order of their ranks. */
    String hostfile(String beforeSlots) {
        StringBuilder lines = new StringBuilder();
        for (int index = 0; index < peers.size(); index++) {
            int slots = peers.get(index).ranks();
            if (slots > 0) {
                lines.append(listedNames.get(index))
                        .append(beforeSlots)
                        .append(slots)
                        .append('\n');
            }
        }
        return lines.toString();
    }

    String describe() {
        return MessageFormat.list(listedNames);
    }
}
