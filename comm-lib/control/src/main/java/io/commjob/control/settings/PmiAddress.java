package io.commjob.control.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * How a rank's MPI library finds its sidecar, by PMI or by PMIx. One loopback port serves both.
 *
 * @param key at least 24 hexadecimal digits, the same in all pods of an attempt; a connection must show a part of it
 */
public record PmiAddress(int port, String key) {
    /** Users set this to false on the app, so that its MPI library is told nothing. */
    public static final String ENABLED = "COMMJOB_PMI";

    /** The rank of the PMIx server in its own namespace is 0. */
    public static final String SERVER_NAMESPACE = "commjob-sidecar";

    /** Beyond this, Open MPI asks for an address when it needs one. Giving all to all costs ranks times pods. */
    private static final int MAX_RANKS_THAT_COLLECT = 64;

    /** For an app without a launcher, whose variables are fixed before its sidecar starts. */
    public static PmiAddress forEntrypoint(String job, int attempt, Ports ports) {
        UUID key = UUID.nameUUIDFromBytes((job + "/" + attempt).getBytes(UTF_8));
        // The control port is this job's even on the node's network, and is otherwise bound at the pod's address only.
        return new PmiAddress(ports.control(), key.toString().replace("-", ""));
    }

    /** The name of the world: PMIx's namespace, and PMI's key-value space. */
    public String namespace() {
        return "commjob-" + key.substring(8, 24);
    }

    /** Rank r has the PMI_ID {@code firstId() + r}. */
    public int firstId() {
        return HexFormat.fromHexDigits(key, 0, 8) >>> 2;
    }

    /** Leaves out PMI_RANK, PMI_SIZE and OMPI_COMM_WORLD_*, from which frameworks conclude that mpirun started them. */
    public Map<String, String> environment(int rank) {
        Map<String, String> out = new LinkedHashMap<>();
        out.put("PMI_PORT", "127.0.0.1:" + port);
        out.put("PMI_ID", String.valueOf(firstId() + rank));
        out.put("PMIX_NAMESPACE", namespace());
        out.put("PMIX_RANK", String.valueOf(rank));
        for (String version : List.of("2", "21", "3", "4", "41")) {
            out.put("PMIX_SERVER_URI" + version, SERVER_NAMESPACE + ".0;tcp4://127.0.0.1:" + port);
        }
        out.put("PMIX_SECURITY_MODE", "native");
        out.put("PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
        // The other stores need files and memory in common with the server, which is in another container.
        out.put("PMIX_GDS_MODULE", "hash");
        return out;
    }

    /** Settings of the MPI libraries, for a user to override. */
    public static Map<String, String> defaults(int worldSize) {
        Map<String, String> out = new LinkedHashMap<>();
        // MPICH 5 will not choose between PMI and PMIx by itself.
        out.put("MPIR_CVAR_PMI_VERSION", "1");
        // Otherwise Open MPI 4 looks for the launchers that it knows, and runs alone if it finds none.
        out.put("OMPI_MCA_schizo", "ompi");
        // The PMIx server would drop a message that it has seen before, even in an earlier attempt.
        out.put("OMPI_MCA_opal_base_help_aggregate", "0");
        if (worldSize > MAX_RANKS_THAT_COLLECT) {
            out.put("OMPI_MCA_pmix_base_collect_data", "0");
        }
        return out;
    }
}
