package io.commjob.engine.warmup;

import io.commjob.channel.Codes;
import io.commjob.channel.Fields;
import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The calls of the warm-up. The compiler leaves out every branch that it has not seen taken, and starts again when one
 * is. So the mix has each common way through the engine: each size at which the way changes, each kind of memory, in place
 * or not, and a rank that polls or sleeps.
 */
final class CallMix {
    private record Reduction(int element, int operator) {}

    private static final Reduction FLOAT_SUM = new Reduction(Codes.ELEMENT_FLOAT32, Codes.OPERATOR_SUM);

    /** Compiling a vector loop takes tens of milliseconds, so only these get large calls. */
    private static final List<Reduction> LARGE_REDUCTIONS = List.of(
            new Reduction(Codes.ELEMENT_FLOAT32, Codes.OPERATOR_AVG),
            new Reduction(Codes.ELEMENT_FLOAT64, Codes.OPERATOR_SUM),
            new Reduction(Codes.ELEMENT_FLOAT64, Codes.OPERATOR_MAX),
            new Reduction(Codes.ELEMENT_BFLOAT16, Codes.OPERATOR_SUM));

    private static final List<Reduction> SMALL_REDUCTIONS = List.of(
            new Reduction(Codes.ELEMENT_FLOAT64, Codes.OPERATOR_MAX),
            new Reduction(Codes.ELEMENT_FLOAT32, Codes.OPERATOR_MIN),
            new Reduction(Codes.ELEMENT_INT64, Codes.OPERATOR_MAX),
            new Reduction(Codes.ELEMENT_INT64, Codes.OPERATOR_SUM),
            new Reduction(Codes.ELEMENT_INT32, Codes.OPERATOR_SUM));

    private static final int[] OTHER_KINDS = {
        Codes.KIND_BROADCAST, Codes.KIND_ALLGATHER, Codes.KIND_REDUCESCATTER, Codes.KIND_ALLTOALL, Codes.KIND_REDUCE
    };

    /** Each is about the least that goes its way: scalar, vector, eager with a task, and granted. */
    private static final int[] SIZES = {8, 1000, 32 << 10, 136 << 10};

    private static final int OUTPUT_OFFSET = SyntheticJob.ARENA_BYTES / 2;

    /** More slices than may be in flight, and more than the staging space holds. */
    private static final int LONG_STREAM_BYTES = 9 << 19;

    private static final int ROUNDS_PER_LONG_CALL = 16;

    private final SyntheticJob job;
    private final int size;
    private final SplittableRandom random;
    private final long lease;
    private final int world;
    private long rounds;

    /** Every rank gets the same numbers, since each has a new session and arena. */
    CallMix(SyntheticJob job, long seed) throws IOException {
        random = new SplittableRandom(seed);
        this.job = job;
        size = job.ranks.size();
        for (SyntheticRank rank : job.ranks) {
            rank.draft().setLong(Submission.VALUE_AT, SyntheticJob.ARENA_BYTES);
            rank.submit(Submission.ALLOCATE);
        }
        job.await();
        lease = job.ranks.getFirst().lastValue();
        for (SyntheticRank rank : job.ranks) {
            rank.attach(MemorySegment.ofArray(IntStream.range(0, size).toArray()));
            Fields create = rank.draft();
            create.setInt(Submission.COMMUNICATOR_AT, Submission.NO_PARENT);
            create.setLong(Submission.VALUE_AT, size);
            rank.submit(Submission.CREATE);
        }
        job.await();
        world = (int) job.ranks.getFirst().lastValue();
    }

    void runRound() throws IOException {
        for (int bytes : SIZES) {
            collective(Codes.KIND_ALLREDUCE, FLOAT_SUM, bytes, random.nextBoolean());
        }
        collective(Codes.KIND_BARRIER, FLOAT_SUM, 0, false);
        collective(Codes.KIND_ALLREDUCE, pick(SMALL_REDUCTIONS), Long.BYTES, random.nextBoolean());
        collective(Codes.KIND_ALLREDUCE, pick(LARGE_REDUCTIONS), anySize(), random.nextBoolean());
        collective(OTHER_KINDS[random.nextInt(OTHER_KINDS.length)], FLOAT_SUM, anySize(), random.nextBoolean());
        exchangeMessages(anySize(), random.nextBoolean());
        allocateAndFree();
        if (++rounds % ROUNDS_PER_LONG_CALL == 0) {
            boolean inArena = random.nextBoolean();
            collective(
                    Codes.KIND_ALLREDUCE, FLOAT_SUM, inArena ? SyntheticJob.ARENA_BYTES : LONG_STREAM_BYTES, inArena);
        }
    }

    private void collective(int kind, Reduction reduction, int block, boolean inArena) throws IOException {
        int input = kind == Codes.KIND_REDUCESCATTER || kind == Codes.KIND_ALLTOALL ? size * block : block;
        int output = kind == Codes.KIND_ALLGATHER || kind == Codes.KIND_ALLTOALL ? size * block : block;
        boolean inPlace = kind == Codes.KIND_ALLREDUCE && (block > OUTPUT_OFFSET || random.nextBoolean());
        int first = random.nextInt(size);
        int combining = random.nextBoolean() ? Submission.FLAG_CAN_COMBINE : 0;
        for (int i = 0; i < size; i++) {
            SyntheticRank rank = job.ranks.get((first + i) % size);
            Fields call = draft(rank, reduction.element);
            call.setByte(Submission.KIND_AT, kind);
            call.setByte(Submission.OPERATOR_AT, reduction.operator);
            call.setByte(Submission.FLAGS_AT, (inPlace ? Submission.FLAG_OVERLAP : 0) | combining);
            setOperand(call, Submission.INPUT_AT, input, inArena, false);
            setOperand(call, Submission.OUTPUT_AT, output, inArena, inPlace);
            rank.submit(Submission.COLLECTIVE);
            if (random.nextBoolean()) {
                // An engine may then get the other pod's frames before its own ranks' calls.
                Thread.yield();
            }
        }
        job.await();
    }

    private void exchangeMessages(int bytes, boolean inArena) throws IOException {
        for (int i = 0; i < size; i++) {
            SyntheticRank rank = job.ranks.get(i);
            Fields send = draft(rank, Codes.ELEMENT_FLOAT32);
            send.setInt(Submission.PEER_AT, (i + 1) % size);
            setOperand(send, Submission.INPUT_AT, bytes, inArena, false);
            rank.submit(Submission.SEND);
            Fields receive = draft(rank, Codes.ELEMENT_FLOAT32);
            receive.setInt(Submission.PEER_AT, (i + size - 1) % size);
            setOperand(receive, Submission.OUTPUT_AT, bytes, inArena, false);
            rank.submit(Submission.RECEIVE);
        }
        job.await();
    }

    private void allocateAndFree() throws IOException {
        SyntheticRank rank = job.ranks.getFirst();
        rank.draft().setLong(Submission.VALUE_AT, Long.BYTES);
        rank.submit(Submission.ALLOCATE);
        job.await();
        rank.draft().setLong(Submission.VALUE_AT, rank.lastValue());
        rank.submit(Submission.FREE);
        job.await();
    }

    private Fields draft(SyntheticRank rank, int element) throws IOException {
        if (random.nextBoolean()) {
            rank.pretendToSleep();
        }
        Fields call = rank.draft();
        call.setInt(Submission.COMMUNICATOR_AT, world);
        call.setByte(Submission.ELEMENT_AT, element);
        return call;
    }

    /** As a client does, it gives ordinary memory two places in the bounce area even for a call in place. */
    private void setOperand(Fields call, int at, int bytes, boolean inArena, boolean inPlace) {
        boolean isOutput = at == Submission.OUTPUT_AT;
        long where = inArena ? lease : bytes <= Limits.MAX_BOUNCE_BYTES ? Submission.BOUNCE : Submission.STREAM;
        call.setLong(at + Submission.OPERAND_LEASE_AT, where);
        call.setLong(at + Submission.OPERAND_BYTES_AT, bytes);
        if (isOutput && where == Submission.BOUNCE) {
            call.setLong(at + Submission.OPERAND_OFFSET_AT, Limits.MAX_BOUNCE_BYTES);
        } else if (isOutput && inArena && !inPlace) {
            call.setLong(at + Submission.OPERAND_OFFSET_AT, OUTPUT_OFFSET);
        }
    }

    private int anySize() {
        return SIZES[random.nextInt(SIZES.length)];
    }

    private Reduction pick(List<Reduction> reductions) {
        return reductions.get(random.nextInt(reductions.size()));
    }
}
