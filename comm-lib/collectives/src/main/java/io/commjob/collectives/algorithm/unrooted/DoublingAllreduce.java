package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Allreduce by recursive doubling. In round k, two pods whose numbers differ in bit k exchange their partial results
 * and combine them. Both use the same order of operands, so all pods get the same bits. A pod beyond the last power of
 * two first sends its input to a lower pod, and gets the result back at the end.
 *
 * <p>Cost: floor(log2 pods) exchanges of the block, and two more steps unless the number of pods is a power of two.
 */
public record DoublingAllreduce(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        long result = Steps.output(call, schedule, 0, 0, offset, bytes);
        int pods = call.placement().pods();
        int powerOfTwo = Integer.highestOneBit(pods);
        int pod = call.pod();

        if (pod >= powerOfTwo) {
            long own = Steps.contribution(call, schedule, result, offset, bytes);
            schedule.await(schedule.send(pod - powerOfTwo, 0, own, bytes));
            schedule.await(schedule.receive(pod - powerOfTwo, 0, result, bytes));
        } else {
            if (pods == 1) {
                Steps.reduceInputs(call, schedule, result, 0, offset, bytes, Steps.NONE);
            } else {
                exchange(call, schedule, result, powerOfTwo, offset, bytes);
            }
            Steps.average(call, schedule, result, bytes);
            if (pod + powerOfTwo < pods) {
                schedule.send(pod + powerOfTwo, 0, result, bytes);
            }
        }
        Steps.fanOut(call, schedule, result, 0, 0, offset, bytes);
    }

    private static void exchange(
            Collective call, Schedule schedule, long result, int powerOfTwo, long offset, long bytes) {
        int pod = call.pod();
        long incoming = schedule.scratch(bytes);
        long own = Steps.NONE;
        if (pod + powerOfTwo < call.placement().pods()) {
            schedule.await(schedule.receive(pod + powerOfTwo, 0, incoming, bytes));
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, incoming);
            own = result;
        }
        for (int bit = 1; bit < powerOfTwo; bit *= 2) {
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
