package io.commjob.e2e.bench;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Open MPI with its fastest settings. Each pod is a set of namespaces, which it treats as a host. */
final class OpenMpi {
    /** Made by e2e/bench/isolate. */
    private static final String INTERFACE = "bench";

    /** The same as the sidecar's. UCX's default is several times slower. */
    static final List<String> UCX_SEGMENTS = List.of("UCX_TCP_TX_SEG_SIZE=260k", "UCX_TCP_RX_SEG_SIZE=260k");

    private static final List<String> UCX_PML = List.of("pml=ucx", "pml_ucx_tls=any", "pml_ucx_devices=any");

    private OpenMpi() {}

    static List<String> onUcx(Workload work, Path turns) {
        return mpirun(work, turns, UCX_PML);
    }

    static List<String> withUcc(Workload work, Path turns) {
        return mpirun(work, turns, Arguments.of(UCX_PML, "coll_ucc_enable=1", "coll_ucc_priority=100"));
    }

    static List<String> onOb1(Workload work, Path turns) {
        return mpirun(work, turns, List.of("pml=ob1", "btl=self,sm,tcp", "btl_tcp_if_include=" + INTERFACE));
    }

    private static List<String> mpirun(Workload work, Path turns, List<String> parameters) {
        Shape shape = work.shape();
        boolean oversubscribed = shape.ranks() > Runtime.getRuntime().availableProcessors();
        List<String> variables = Arguments.of(
                ucxTuning(shape),
                parameters.stream().map(parameter -> "OMPI_MCA_" + parameter).toList(),
                "OMPI_MCA_mpi_yield_when_idle=" + (oversubscribed ? 1 : 0));
        String hosts = IntStream.range(0, shape.pods())
                .mapToObj(pod -> "pod" + pod + ":" + shape.ranksPerPod())
                .collect(joining(","));
        return Arguments.of(
                BenchPaths.tool("peers", "mpirun"),
                List.of("--allow-run-as-root", "--bind-to", "none", "--host", hosts, "-n", shape.ranks()),
                List.of("--prtemca", "plm_ssh_agent", BenchPaths.ROOT.resolve("e2e/bench/enter-host")),
                List.of("--prtemca", "plm_ssh_no_tree_spawn", "1", "--prtemca", "prte_if_include", INTERFACE),
                "env",
                variables,
                BenchPaths.BUILT.resolve("mpi-collectives"),
                "malloc",
                work.gap().toMillis(),
                turns);
    }

    private static List<String> ucxTuning(Shape shape) {
        if (shape.pods() == 1) {
            return List.of("UCX_TLS=self,sm");
        }
        // The sidecar has a handshake of its own, and needs UCX's only for its longest messages. MPI needs it sooner.
        return Arguments.of(
                "UCX_TLS=self,sm,tcp",
                "UCX_NET_DEVICES=lo",
                UCX_SEGMENTS,
                "UCX_RNDV_SCHEME=put_zcopy",
                "UCX_RNDV_THRESH=intra:auto,inter:100k");
    }
}
