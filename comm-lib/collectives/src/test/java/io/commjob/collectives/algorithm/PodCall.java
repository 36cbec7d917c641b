package io.commjob.collectives.algorithm;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.reference.Scenario;
import java.util.stream.IntStream;

/** A scenario as one pod sees it. */
class PodCall implements Collective {
    private final Scenario scenario;
    private final Placement placement;
    private final int pod;
    private final long blockBytes;

    PodCall(Scenario scenario, Placement placement, int pod) {
        this.scenario = scenario;
        this.placement = placement;
        this.pod = pod;
        IntStream ranks = IntStream.range(0, scenario.ranks());
        blockBytes = bytes(
                switch (scenario.kind()) {
                    case BARRIER, GATHERV, SCATTERV, ALLTOALLV -> 0;
                    case ALLGATHERV ->
                        ranks.map(rank -> scenario.outputCount(0, rank)).max().orElseThrow();
                    case REDUCESCATTERV ->
                        ranks.map(rank -> scenario.inputCount(0, rank)).max().orElseThrow();
                    default -> scenario.count();
                });
    }

    @Override
    public Kind kind() {
        return scenario.kind();
    }

    @Override
    public ElementType type() {
        return scenario.type();
    }

    @Override
    public Operator operator() {
        return scenario.operator();
    }

    @Override
    public int root() {
        return scenario.root();
    }

    @Override
    public long blockBytes() {
        return blockBytes;
    }

    @Override
    public Placement placement() {
        return placement;
    }

    @Override
    public int pod() {
        return pod;
    }

    @Override
    public long inputBytes(int member, int rank) {
        return bytes(scenario.inputCount(rankOf(member), rank));
    }

    @Override
    public long inputOffset(int member, int rank) {
        return bytes(scenario.inputOffset(rankOf(member), rank));
    }

    @Override
    public long outputBytes(int member, int rank) {
        return bytes(scenario.outputCount(rankOf(member), rank));
    }

    @Override
    public long outputOffset(int member, int rank) {
        return bytes(scenario.outputOffset(rankOf(member), rank));
    }

    @Override
    public boolean inPlace(int member) {
        return scenario.isInPlace(rankOf(member));
    }

    final int rankOf(int member) {
        if (member < 0 || member >= placement.members(pod)) {
            throw new AssertionError("pod " + pod + " has no member " + member);
        }
        return placement.rank(pod, member);
    }

    private long bytes(int elements) {
        return (long) elements * scenario.type().bytes();
    }
}
