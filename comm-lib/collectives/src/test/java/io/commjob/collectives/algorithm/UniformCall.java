package io.commjob.collectives.algorithm;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.util.stream.IntStream;

/** A call whose blocks all have one size, which may be far larger than memory. It can be planned but not run. */
public record UniformCall(Kind kind, long bytes, Placement placement, int pod, boolean inPlace) implements Collective {
    public static Placement placement(int pods, int members) {
        return new Placement(
                IntStream.range(0, pods * members).map(rank -> rank / members).toArray());
    }

    @Override
    public ElementType type() {
        return ElementType.FLOAT64;
    }

    @Override
    public Operator operator() {
        return Operator.SUM;
    }

    @Override
    public int root() {
        return 0;
    }

    @Override
    public long blockBytes() {
        return kind == Kind.BARRIER || kind == Kind.GATHERV || kind == Kind.SCATTERV || kind == Kind.ALLTOALLV
                ? 0
                : bytes;
    }

    @Override
    public long inputBytes(int member, int rank) {
        return bytes;
    }

    @Override
    public long inputOffset(int member, int rank) {
        return switch (kind) {
            case SCATTER, SCATTERV, REDUCESCATTER, REDUCESCATTERV, ALLTOALL, ALLTOALLV -> rank * bytes;
            default -> 0;
        };
    }

    @Override
    public long outputBytes(int member, int rank) {
        return bytes;
    }

    @Override
    public long outputOffset(int member, int rank) {
        return switch (kind) {
            case GATHER, GATHERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV -> rank * bytes;
            default -> 0;
        };
    }

    @Override
    public boolean inPlace(int member) {
        return inPlace;
    }
}
