package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.KIB;
import static io.commjob.e2e.bench.Cell.MIB;
import static io.commjob.e2e.bench.Implementation.COMMJOB;
import static io.commjob.e2e.bench.Implementation.GLOO;
import static io.commjob.e2e.bench.Implementation.MEMCPY;
import static io.commjob.e2e.bench.Implementation.OB1;
import static io.commjob.e2e.bench.Implementation.ORDINARY;
import static io.commjob.e2e.bench.Implementation.SOCKET;
import static io.commjob.e2e.bench.Implementation.UCC;
import static io.commjob.e2e.bench.Implementation.UCX;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The parts of the benchmark, and what each runs unless told otherwise. */
enum Part {
    ALLREDUCE,
    GAP,
    COLLECTIVES,
    TORCH,
    DDP,
    OVERLAP,
    GROWTH,
    TRANSFER,
    OPENMPI,
    MPICH;

    static final List<Part> DEFAULT = List.of(ALLREDUCE, GAP, COLLECTIVES, TORCH, DDP, OVERLAP, GROWTH);

    List<Shape> shapes() {
        return switch (this) {
            case ALLREDUCE -> List.of(new Shape(2, 1), new Shape(1, 4), new Shape(2, 2));
            case COLLECTIVES -> List.of(new Shape(2, 2));
            case OPENMPI, MPICH -> List.of(new Shape(1, 4), new Shape(2, 2));
            case DDP -> List.of(new Shape(2, 1), new Shape(1, 4));
            default -> List.of(new Shape(2, 1));
        };
    }

    List<String> collectives() {
        return switch (this) {
            case ALLREDUCE, GAP, TORCH, GROWTH, OPENMPI, MPICH -> List.of("allreduce");
            case COLLECTIVES -> Targets.OTHER_COLLECTIVES;
            case TRANSFER -> Targets.TRANSFERS;
            case DDP, OVERLAP -> List.of(toString());
        };
    }

    List<Long> sizes() {
        return switch (this) {
            case ALLREDUCE, TORCH -> List.of(8L, KIB, 64 * KIB, MIB, 16 * MIB, 64 * MIB);
            case COLLECTIVES, TRANSFER -> List.of(MIB, 16 * MIB, 64 * MIB);
            case OPENMPI, MPICH -> List.of(8L, KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 16 * MIB, 64 * MIB);
            case GAP -> List.of(8L, 64 * KIB, MIB);
            case DDP -> List.of(16 * MIB);
            case OVERLAP -> List.of(64 * MIB);
            case GROWTH -> List.of(64 * MIB, 640 * MIB);
        };
    }

    Implementation subject() {
        return switch (this) {
            case TORCH, DDP -> Implementation.TORCH;
            case TRANSFER -> Implementation.JAVA;
            case OPENMPI -> Implementation.OPENMPI_ON;
            case MPICH -> Implementation.MPICH_ON;
            default -> COMMJOB;
        };
    }

    int gapMs() {
        return this == GAP ? 5 : 0;
    }

    List<Implementation> others(Shape shape) {
        return switch (this) {
            case ALLREDUCE ->
                Stream.concat(
                                Stream.of(ORDINARY, Implementation.JAVA, UCX, OB1, UCC, GLOO),
                                shape.pods() > 1
                                        ? Stream.of(Implementation.LIBFABRIC, SOCKET, Implementation.PROXY, MEMCPY)
                                        : Stream.of(MEMCPY))
                        .toList();
            case GAP, COLLECTIVES, OVERLAP -> Implementation.PEERS;
            case TORCH, DDP -> List.of(GLOO);
            case GROWTH -> List.of();
            case OPENMPI -> List.of(Implementation.OPENMPI);
            case MPICH -> List.of(Implementation.MPICH);
            case TRANSFER -> List.of(Implementation.PERFTEST, Implementation.TAGGED);
        };
    }

    /** The ratios of overlap are about a hundred, so one round shows them. */
    int rounds() {
        return this == OVERLAP || this == GROWTH ? 1 : 2;
    }

    /** For each cell and round. A turn of DDP is four steps, so this gives it 60. */
    int turns() {
        return this == OVERLAP ? 3 : this == DDP ? 15 : 9;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
