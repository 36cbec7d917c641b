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
            new Shape(2, 1), List.of(1.6, 1.2, 1.0, 0.8),
            new Shape(1, 4), List.of(1.5, 0.8, 0.5, 0.5),
            new Shape(2, 2), List.of(1.0, 0.7, 0.6, 0.6));

    private Targets() {}

    static OptionalDouble of(Implementation subject, Shape shape, Cell cell) {
        boolean allreduce = cell.collective().equals("allreduce");
        if (subject == Implementation.TORCH) {
            boolean applies = allreduce && shape.equals(new Shape(2, 1));
            return applies ? bySize(List.of(0.2, 0.2, 0.6, 0.6), cell.bytes()) : OptionalDouble.empty();
        }
        if (TRANSFERS.contains(cell.collective()) && cell.bytes() >= MIB) {
            return OptionalDouble.of(1 / TRANSFER_SHARE);
        }
        List<Double> row = ALLREDUCE.get(shape);
        if (allreduce && row != null) {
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
