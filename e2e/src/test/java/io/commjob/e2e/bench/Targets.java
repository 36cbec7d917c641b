package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.KIB;
import static io.commjob.e2e.bench.Cell.MIB;

import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;

/** The most that our time may be, over the best peer's. */
final class Targets {
    /** The time for each byte at 640 MiB, over that at 64 MiB. */
    static final double GROWTH = 1.3;

    static final List<String> OTHER_COLLECTIVES = List.of("broadcast", "allgather", "reducescatter", "alltoall");

    static final List<String> TRANSFERS = List.of("put", "get");

    /** Of ucx_perftest's bandwidth, from 1 MiB up. */
    private static final double TRANSFER_SHARE = 0.9;

    /** Up to 1 KiB, at 64 KiB, at 1 MiB, and from 16 to 64 MiB. */
    private static final Map<Shape, List<Double>> ALLREDUCE = Map.of(
            new Shape(2, 1),
            List.of(1.7, 1.25, 0.95, 0.8),
            new Shape(1, 4),
            List.of(0.6, 0.7, 0.35, 0.35),
            new Shape(2, 2),
            List.of(0.7, 0.6, 0.5, 0.7));

    private static final Map<Shape, List<Double>> ALLREDUCE_ON_MALLOC = Map.of(
            new Shape(2, 1), List.of(1.7, 1.3, 1.2, 0.9),
            new Shape(1, 4), List.of(0.6, 0.9, 0.5, 0.5),
            new Shape(2, 2), List.of(0.7, 0.6, 0.8, 0.95));

    private static final Map<Shape, List<Double>> ALLREDUCE_IN_TORCH =
            Map.of(new Shape(2, 1), List.of(0.15, 0.15, 0.3, 0.8));

    private static final Map<Shape, Double> DDP = Map.of(new Shape(2, 1), 0.9, new Shape(1, 4), 0.7);

    /** An unchanged MPI program, over its own time: for a large allreduce with several ranks in a pod, and for all else. */
    private static final double MPI_GAIN = 0.6;

    private static final double MPI_LOSS = 1.1;

    private Targets() {}

    static OptionalDouble of(Implementation judged, Workload work, Cell cell) {
        Shape shape = work.shape();
        if (!work.gap().isZero()) {
            return OptionalDouble.empty();
        }
        if (judged.isPreloaded()) {
            boolean mustGain = cell.collective().equals("allreduce") && cell.bytes() >= MIB && shape.ranksPerPod() > 1;
            return OptionalDouble.of(mustGain ? MPI_GAIN : MPI_LOSS);
        }
        if (TRANSFERS.contains(cell.collective()) && cell.bytes() >= MIB) {
            return OptionalDouble.of(1 / TRANSFER_SHARE);
        }
        if (cell.collective().equals("ddp") && DDP.containsKey(shape)) {
            return OptionalDouble.of(DDP.get(shape));
        }
        List<Double> row = switch (judged) {
            case TORCH -> ALLREDUCE_IN_TORCH.get(shape);
            case ORDINARY -> ALLREDUCE_ON_MALLOC.get(shape);
            default -> ALLREDUCE.get(shape);
        };
        if (cell.collective().equals("allreduce") && row != null) {
            return bySize(row, cell.bytes());
        }
        boolean other = OTHER_COLLECTIVES.contains(cell.collective()) && shape.equals(new Shape(2, 2));
        return other && cell.bytes() >= MIB ? OptionalDouble.of(1.0) : OptionalDouble.empty();
    }

    private static OptionalDouble bySize(List<Double> row, long bytes) {
        int column = List.of(bytes <= KIB, bytes == 64 * KIB, bytes == MIB, bytes >= 16 * MIB && bytes <= 64 * MIB)
                .indexOf(true);
        return column < 0 ? OptionalDouble.empty() : OptionalDouble.of(row.get(column));
    }
}
