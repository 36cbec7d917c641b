package io.commjob.e2e.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Something that is timed. Its commands print a JSON object for each turn or, if it takes none, for each cell. */
enum Implementation {
    COMMJOB("CommJob, arena"),
    ORDINARY("CommJob, malloc"),
    LIBFABRIC("CommJob, arena, on libfabric"),
    JAVA("commjob bench"),
    TORCH("PyTorch on CommJob"),
    UCX("Open MPI, UCX"),
    OB1("Open MPI, ob1"),
    UCC("Open MPI, UCC"),
    GLOO("Gloo"),
    OPENMPI_ON("Open MPI, through the sidecar"),
    OPENMPI("Open MPI alone"),
    MPICH_ON("MPICH, through the sidecar"),
    MPICH("MPICH alone"),
    PERFTEST("ucx_perftest, put or get"),
    TAGGED("ucx_perftest, tagged"),
    SOCKET("raw socket"),
    PROXY("raw socket behind a proxy"),
    MEMCPY("memory copy");

    static final List<Implementation> PEERS = List.of(UCX, OB1, UCC, GLOO);

    private final String title;

    Implementation(String title) {
        this.title = title;
    }

    String title() {
        return title;
    }

    boolean isPeer() {
        return PEERS.contains(this) || isPerftest() || this == OPENMPI || this == MPICH;
    }

    /** An unchanged MPI program with {@code --mpi-collectives commjob}. */
    boolean isPreloaded() {
        return this == OPENMPI_ON || this == MPICH_ON;
    }

    /** Only ucx_perftest does not check the data that arrives. */
    boolean isPerftest() {
        return this == PERFTEST || this == TAGGED;
    }

    /** The others are programs with a method of their own. */
    boolean takesTurns() {
        return this != JAVA && !isPerftest();
    }

    /** How many of its processes wait for a turn. */
    int processes(Shape shape) {
        return this == MEMCPY ? 1 : isLowerBound() ? 2 : shape.ranks();
    }

    boolean isLowerBound() {
        return this == SOCKET || this == PROXY || this == MEMCPY;
    }

    List<List<String>> commands(Workload work, Path turns) {
        return switch (this) {
            case COMMJOB -> List.of(LocalRun.inC(work, turns, "arena"));
            case ORDINARY -> List.of(LocalRun.inC(work, turns, "malloc"));
            case LIBFABRIC -> List.of(LocalRun.inC(work, turns, "arena", "--backend=libfabric"));
            case JAVA -> LocalRun.bench(work);
            case TORCH -> List.of(LocalRun.torch(work, turns, "commjob"));
            case GLOO -> List.of(LocalRun.torch(work, turns, "gloo"));
            case UCX -> List.of(OpenMpi.onUcx(work, turns));
            case OB1 -> List.of(OpenMpi.onOb1(work, turns));
            case UCC -> List.of(OpenMpi.withUcc(work, turns));
            case OPENMPI_ON, OPENMPI -> List.of(LocalRun.mpi(work, turns, "mpi-collectives", isPreloaded()));
            case MPICH_ON, MPICH -> List.of(LocalRun.mpi(work, turns, "mpich-collectives", isPreloaded()));
            case PERFTEST -> Perftest.commands(work, op -> op.equals("put") ? "ucp_put_bw" : "ucp_get");
            case TAGGED -> Perftest.commands(work, _ -> "tag_bw");
            case SOCKET, PROXY, MEMCPY ->
                List.of(Arguments.of(BenchPaths.BUILT.resolve("limits"), this, work.largestSize(), turns));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
