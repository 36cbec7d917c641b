package io.commjob.e2e.bench;

import java.util.List;
import java.util.Locale;

/** Something that is timed. Its commands print one JSON object for each cell of a workload, in order. */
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
        return PEERS.contains(this) || isPerftest();
    }

    /** Only ucx_perftest does not check the data that arrives. */
    boolean isPerftest() {
        return this == PERFTEST || this == TAGGED;
    }

    /** Whether its ranks start some seconds after their sidecars, as an app's do. */
    boolean startsLate() {
        return this == COMMJOB || this == ORDINARY || this == LIBFABRIC || this == TORCH;
    }

    boolean isLowerBound() {
        return this == SOCKET || this == PROXY || this == MEMCPY;
    }

    List<List<String>> commands(Workload work) {
        return switch (this) {
            case COMMJOB -> List.of(LocalRun.inC(work, "arena"));
            case ORDINARY -> List.of(LocalRun.inC(work, "malloc"));
            case LIBFABRIC -> List.of(LocalRun.inC(work, "arena", "--backend=libfabric"));
            case JAVA -> LocalRun.bench(work);
            case TORCH -> List.of(LocalRun.torch(work, "commjob"));
            case GLOO -> List.of(LocalRun.torch(work, "gloo"));
            case UCX -> List.of(OpenMpi.onUcx(work));
            case OB1 -> List.of(OpenMpi.onOb1(work));
            case UCC -> List.of(OpenMpi.withUcc(work));
            case PERFTEST -> Perftest.commands(work, op -> op.equals("put") ? "ucp_put_bw" : "ucp_get");
            case TAGGED -> Perftest.commands(work, _ -> "tag_bw");
            case SOCKET, PROXY, MEMCPY ->
                List.of(Arguments.of(BenchPaths.BUILT.resolve("limits"), work.arguments(toString())));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
