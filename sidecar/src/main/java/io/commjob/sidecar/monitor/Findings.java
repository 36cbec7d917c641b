package io.commjob.sidecar.monitor;

import io.commjob.control.settings.PodShape;
import io.commjob.control.support.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns what the monitors have noticed into sentences for the job's status. */
public record Findings(RankMonitors monitors, PodShape shape, String pod) {
    private static final int MAX_NAME_CHARS = 32;
    private static final String OTHER_REMEDY = "call torch.distributed.init_process_group in every rank";
    private static final Map<String, String> REMEDIES = Map.of(
            "lightning", "give its Trainer strategy=\"ddp\", devices=%2$d and num_nodes=%1$d",
            "accelerate", "on CPUs, use Accelerator(cpu=True), or set ACCELERATE_USE_CPU=true",
            "transformers", "on CPUs, use TrainingArguments(use_cpu=True)");

    /** Such as nccl/IB. */
    public List<String> ncclLanes() {
        return nccl().map(RankMonitor.Nccl::network)
                .filter(network -> !network.equals("unknown"))
                .map(network -> "nccl/" + Text.printable(Text.clip(network, MAX_NAME_CHARS)))
                .distinct()
                .toList();
    }

    public Optional<String> ncclWithoutRdma() {
        return nccl().filter(nccl -> shape.pods() > 1
                        && nccl.hasRdmaDevice()
                        && nccl.network().equals("Socket"))
                .findFirst()
                .map(_ -> "NCCL uses sockets although " + pod + " has an RDMA device; check NCCL_IB_DISABLE,"
                        + " NCCL_IB_HCA and the image's libibverbs, or see NCCL's reason with NCCL_DEBUG=INFO");
    }

    public Optional<Integer> ncclRasPort() {
        return nccl().map(RankMonitor.Nccl::rasPort)
                .filter(port -> port > 0 && port <= 65_535)
                .findFirst();
    }

    /** A rank may take its time to join a world. So this is said only after that time, or once the rank has ended. */
    public Optional<String> separateWorlds(Duration delay) {
        return monitors.ranks()
                .filter(rank ->
                        shape.worldSize() > 1 && rank.framework != null && (rank.alone || lacksWorld(rank, delay)))
                .findFirst()
                .map(this::describeLoneRank);
    }

    private boolean lacksWorld(RankMonitor rank, Duration delay) {
        if (rank.worldSize > 0) {
            return rank.worldSize != shape.worldSize();
        }
        return !rank.joined && (rank.closed || System.nanoTime() - rank.frameworkSinceNs > delay.toNanos());
    }

    private String describeLoneRank(RankMonitor rank) {
        String framework = Text.printable(Text.clip(String.valueOf(rank.framework), MAX_NAME_CHARS));
        return "the job's %d ranks use %s but have not formed one world, so each would train alone; %s"
                .formatted(
                        shape.worldSize(),
                        framework,
                        REMEDIES.getOrDefault(framework, OTHER_REMEDY).formatted(shape.pods(), shape.ranks()));
    }

    private Stream<RankMonitor.Nccl> nccl() {
        return monitors.ranks().map(rank -> rank.nccl).filter(Objects::nonNull);
    }
}
