package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Allreduce by recursive doubling: pods whose numbers differ in one bit exchange all that they have, bit by bit. Both
 * of a pair combine the same operands in the same order, so all end with the same bits. Pods beyond the last power of
 * two first hand their contribution to a lower pod, and get the result from it.
 *
 * <p>Cost: floor(log2 pods) exchanges of the block, and two more steps unless the pods are a power of two.
 */
public record DoublingAllreduce(long piece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), piece);
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        long result = Steps.output(call, schedule, 0, 0, offset, bytes);
        int pods = call.placement().pods();
        int core = Integer.highestOneBit(pods);
        int pod = call.pod();

        if (pod >= core) {
            long own = Steps.contribution(call, schedule, result, offset, bytes);
            schedule.await(schedule.send(pod - core, 0, own, bytes));
            schedule.await(schedule.receive(pod - core, 0, result, bytes));
        } else {
            if (pods == 1) {
                Steps.reduceInputs(call, schedule, result, 0, offset, bytes, Steps.NONE);
            } else {
                exchange(call, schedule, result, core, offset, bytes);
            }
            Steps.average(call, schedule, result, bytes, call.placement().ranks());
            if (pod + core < pods) {
                schedule.send(pod + core, 0, result, bytes);
            }
        }
        Steps.share(call, schedule, result, 0, 0, offset, bytes);
    }

    private static void exchange(Collective call, Schedule schedule, long result, int core, long offset, long bytes) {
        int pod = call.pod();
        long incoming = schedule.scratch(bytes);
        long own = Steps.NONE;
        if (pod + core < call.placement().pods()) {
            schedule.await(schedule.receive(pod + core, 0, incoming, bytes));
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, incoming);
            own = result;
        }
        for (int bit = 1; bit < core; bit *= 2) {
            int partner = pod ^ bit;
            int receive = schedule.receive(partner, 0, incoming, bytes);
            if (own == Steps.NONE) {
                own = Steps.contribution(call, schedule, result, offset, bytes);
            }
            int send = schedule.send(partner, 0, own, bytes);
            schedule.await(receive);
            if (own == result || call.inPlace(0)) {
                schedule.await(send);
            }
            Steps.combine(schedule, result, pod < partner ? own : incoming, pod < partner ? incoming : own, bytes);
            own = result;
        }
    }
}
