package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.rooted.ChainBroadcast;
import io.commjob.collectives.algorithm.rooted.ChainReduce;
import io.commjob.collectives.algorithm.rooted.DirectGatherScatter;
import io.commjob.collectives.algorithm.rooted.TreeBroadcast;
import io.commjob.collectives.algorithm.rooted.TreeGather;
import io.commjob.collectives.algorithm.rooted.TreeReduce;
import io.commjob.collectives.algorithm.rooted.TreeScatter;
import io.commjob.collectives.algorithm.unrooted.BruckAllgather;
import io.commjob.collectives.algorithm.unrooted.BruckAlltoall;
import io.commjob.collectives.algorithm.unrooted.ChainScan;
import io.commjob.collectives.algorithm.unrooted.DoublingAllreduce;
import io.commjob.collectives.algorithm.unrooted.DoublingScan;
import io.commjob.collectives.algorithm.unrooted.HalvingAllreduce;
import io.commjob.collectives.algorithm.unrooted.HalvingReduceScatter;
import io.commjob.collectives.algorithm.unrooted.PairwiseAlltoall;
import io.commjob.collectives.algorithm.unrooted.RingAllgather;
import io.commjob.collectives.algorithm.unrooted.RingAllreduce;
import io.commjob.collectives.algorithm.unrooted.RingReduceScatter;
import java.util.Map;
import java.util.function.LongFunction;

/** The algorithms of each kind, by the names that rules use. Each constructor takes the slice size. */
final class AlgorithmCatalog {
    private AlgorithmCatalog() {}

    static Map<String, LongFunction<Algorithm>> of(Kind kind) {
        return switch (kind) {
            case BARRIER -> Map.of("dissemination", _ -> new Dissemination());
            case BROADCAST -> Map.of("tree", TreeBroadcast::new, "chain", ChainBroadcast::new);
            case REDUCE -> Map.of("tree", TreeReduce::new, "chain", ChainReduce::new);
            case ALLREDUCE ->
                Map.of(
                        "doubling",
                        DoublingAllreduce::new,
                        "halving",
                        HalvingAllreduce::new,
                        "ring",
                        RingAllreduce::new);
            case GATHER -> Map.of("tree", TreeGather::new, "direct", DirectGatherScatter::new);
            case SCATTER -> Map.of("tree", TreeScatter::new, "direct", DirectGatherScatter::new);
            case GATHERV, SCATTERV -> Map.of("direct", DirectGatherScatter::new);
            case ALLGATHER, ALLGATHERV -> Map.of("bruck", BruckAllgather::new, "ring", RingAllgather::new);
            case REDUCESCATTER, REDUCESCATTERV ->
                Map.of("halving", HalvingReduceScatter::new, "ring", RingReduceScatter::new);
            case ALLTOALL -> Map.of("bruck", BruckAlltoall::new, "pairwise", PairwiseAlltoall::new);
            case ALLTOALLV -> Map.of("pairwise", PairwiseAlltoall::new);
            case SCAN, EXSCAN -> Map.of("doubling", DoublingScan::new, "chain", ChainScan::new);
        };
    }
}
