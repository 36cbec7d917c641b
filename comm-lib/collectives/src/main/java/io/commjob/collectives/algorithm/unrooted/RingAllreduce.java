package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Ring allreduce. A slice is cut into one chunk for each pod. Each chunk goes around the ring once while every pod adds
 * its input (a reduce-scatter), and once more to deliver the result (an allgather).
 *
 * <p>Cost: 2 (pods - 1) messages per slice, which send 2 (pods - 1) / pods of the block, all to one neighbour.
 */
public record RingAllreduce(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public long piece(Collective call) {
        return Slicing.pieceOfChunks(call, wantedPiece);
    }

    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        long result = Steps.output(call, schedule, 0, 0, offset, bytes);
        int hops = call.placement().pods() - 1;
        int next = Steps.podAt(call, 1);
        int previous = Steps.podAt(call, -1);

        // Sums travel in scratch memory, which leaves the result free for the finished chunks.
        long sums = schedule.scratch(hops == 0 ? 0 : bytes);
        int firstReceive = schedule.steps();
        for (int hop = 0; hop < hops; hop++) {
            schedule.receive(previous, hop, sums + start(call, bytes, hop + 2), length(call, bytes, hop + 2));
        }
        for (int hop = 0; hop <= hops; hop++) {
            long start = start(call, bytes, hop + 1);
            long length = length(call, bytes, hop + 1);
            long arrived = Steps.NONE;
            if (hop > 0) {
                schedule.await(firstReceive + hop - 1);
                arrived = sums + start;
            }
            if (hop == hops) {
                Steps.reduceInputs(call, schedule, result + start, 0, offset + start, length, arrived);
                Steps.average(call, schedule, result + start, length);
            } else if (hop > 0) {
                Steps.reduceInputs(call, schedule, arrived, 0, offset + start, length, arrived);
                schedule.send(next, hop, arrived, length);
            } else {
                int send = schedule.send(
                        next, hop, Steps.contribution(call, schedule, sums + start, offset + start, length), length);
                if (call.inPlace(0)) {
                    schedule.await(send);
                }
            }
        }

        firstReceive = schedule.steps();
        for (int hop = 0; hop < hops; hop++) {
            schedule.receive(previous, hops + hop, result + start(call, bytes, hop + 1), length(call, bytes, hop + 1));
        }
        for (int hop = 0; hop < hops; hop++) {
            schedule.send(next, hops + hop, result + start(call, bytes, hop), length(call, bytes, hop));
            schedule.await(firstReceive + hop);
        }
        Steps.fanOut(call, schedule, result, 0, 0, offset, bytes);
    }

    private static long start(Collective call, long bytes, int podsBehind) {
        return Slicing.chunkStart(call, bytes, Steps.podAt(call, -podsBehind));
    }

    private static long length(Collective call, long bytes, int podsBehind) {
        return Slicing.chunkStart(call, bytes, Steps.podAt(call, -podsBehind) + 1) - start(call, bytes, podsBehind);
    }
}
