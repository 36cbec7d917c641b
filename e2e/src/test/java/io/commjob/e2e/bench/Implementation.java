package io.commjob.e2e.bench;

import java.util.List;
import java.util.Locale;

/** Something that is timed. Its commands print one JSON object for each cell of a workload, in order. */
enum Implementation {
    COMMJOB("CommJob"),
    ORDINARY("ordinary buffers"),
    BFLOAT16("bfloat16"),
    TORCH("PyTorch on CommJob"),
    UCX("Open MPI, UCX"),
    OB1("Open MPI, ob1"),
    UCC("Open MPI, UCC"),
    GLOO("Gloo"),
    PERFTEST("ucx_perftest, put or get"),
    TAGGED("ucx_perftest, tagged"),
    SOCKET("raw socket"),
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

    boolean isLowerBound() {
        return this == SOCKET || this == MEMCPY;
    }

    List<List<String>> commands(Workload work) {
        return switch (this) {
            case COMMJOB -> LocalRun.bench(work);
            case ORDINARY -> LocalRun.bench(work, "--buffers", "ordinary");
            case BFLOAT16 -> LocalRun.bench(work, "--type", "bfloat16");
            case TORCH -> List.of(LocalRun.torch(work, "commjob"));
            case GLOO -> List.of(LocalRun.torch(work, "gloo"));
            case UCX -> List.of(OpenMpi.onUcx(work));
            case OB1 -> List.of(OpenMpi.onOb1(work));
            case UCC -> List.of(OpenMpi.withUcc(work));
            case PERFTEST -> Perftest.commands(work, op -> op.equals("put") ? "ucp_put_bw" : "ucp_get");
            case TAGGED -> Perftest.commands(work, _ -> "tag_bw");
            case SOCKET, MEMCPY ->
                List.of(Arguments.of(BenchPaths.BUILT.resolve("limits"), work.arguments(toString())));
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
