package io.commjob.sidecar.pmi;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.settings.PmiAddress;
import io.commjob.sidecar.exchange.ExchangeClient;
import io.commjob.sidecar.exchange.RankListener;
import io.commjob.sidecar.exchange.World;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Admits a pod's PMI connections in one attempt, and holds what they share. */
public final class PmiServer {
    /** Every client's first byte. A PMIx client's is never this. */
    public static final int FIRST_BYTE = 'c';

    static final String PROCESS_MAPPING = "PMI_process_mapping";

    private static final int FNV_OFFSET = 0x811c9dc5;
    private static final int FNV_PRIME = 0x01000193;

    final World world;
    final Peer pod;
    final PmiAddress address;
    final ExchangeClient exchange;
    private final RankListener ranks;
    private final Set<Integer> initialized = ConcurrentHashMap.newKeySet();

    public PmiServer(World world, int podIndex, PmiAddress address, ExchangeClient exchange, RankListener ranks) {
        this.world = world;
        this.pod = world.pods().get(podIndex);
        this.address = address;
        this.exchange = exchange;
        this.ranks = ranks;
    }

    /** Serves a connection until it closes. One that does not show a rank's id is dropped, and harms no rank. */
    public void serve(Socket socket, InputStream in) throws IOException {
        PmiWriter out = new PmiWriter(socket.getOutputStream());
        PmiCommand greeting = PmiCommand.readVersion1(in);
        boolean version2 = greeting.name().equals("init") && greeting.number("pmi_version") == 2;
        if (version2) {
            out.version1("cmd=response_to_init pmi_version=2 pmi_subversion=0 rc=0");
            greeting = PmiCommand.readVersion2(in);
        }
        // Slurm's client of PMI-2 calls the PMI_ID srcid, and MPICH's calls it pmirank.
        String idField = !version2 ? "pmiid" : greeting.fields().containsKey("srcid") ? "srcid" : "pmirank";
        long id = (long) greeting.number(idField) - address.firstId();
        if (id < pod.firstRank() || id >= pod.firstRank() + pod.ranks()) {
            return;
        }
        socket.setSoTimeout(0);
        int rank = (int) id;
        // A later connection may be for a session, which a rank may begin alone.
        if (initialized.add(rank)) {
            var _ = exchange.enterInit(world, rank);
        }
        PmiRank client = new PmiRank(this, rank, ranks.connected(rank), socket);
        try {
            if (version2) {
                new Pmi2Connection(client, out).serve(greeting, in);
            } else {
                new Pmi1Connection(client, out).serve(in);
            }
        } catch (ProtocolException e) {
            ranks.failed(rank, "sent a PMI request that CommJob does not understand: " + e.getMessage());
        } finally {
            client.connection.closed();
        }
    }

    /** The files in /dev/shm that MPICH 5 leaves if it is killed. It names them by a hash of the world's name. */
    public static List<String> sharedMemoryFiles(PmiAddress address, int podIndex) {
        int hash = FNV_OFFSET;
        for (byte next : address.namespace().getBytes(US_ASCII)) {
            hash = (hash ^ next) * FNV_PRIME;
        }
        String suffix = Integer.toHexString(hash) + "_" + podIndex;
        return List.of("mpich_shm_" + suffix, "mpich_vci_" + suffix);
    }

    int applicationNumber() {
        return world.roles().indexOf(pod.role());
    }

    CompletableFuture<Optional<String>> get(String key) {
        return key.equals(PROCESS_MAPPING)
                ? CompletableFuture.completedFuture(Optional.of(processMapping(world.pods())))
                : exchange.get(key);
    }

    /** Which ranks share a node, as runs of equal pods: (first pod, pods, ranks in each). */
    static String processMapping(List<Peer> pods) {
        StringBuilder mapping = new StringBuilder("(vector");
        int first = 0;
        for (int next = 1; next <= pods.size(); next++) {
            int ranks = pods.get(first).ranks();
            if (next == pods.size() || pods.get(next).ranks() != ranks) {
                mapping.append(",(" + first + "," + (next - first) + "," + ranks + ")");
                first = next;
            }
        }
        return mapping.append(')').toString();
    }
}
