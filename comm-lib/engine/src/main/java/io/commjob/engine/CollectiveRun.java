package io.commjob.engine;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.kernel.Reducer;
import io.commjob.collectives.kernel.Reducers;
import java.util.List;

/** A communicator's current collective, as its algorithm sees it. */
final class CollectiveRun extends Run implements Collective {
    @SuppressWarnings("NullAway.Init") // Set by start().
    private Algorithm algorithm;

    CollectiveRun(Parts parts, Context context) {
        super(parts);
        this.context = context;
    }

    void start(long number) {
        algorithm = parts.algorithms.choose(this);
        begin(context, number, algorithm.slices(this));
    }

    @Override
    void plan(long slice, Schedule schedule) {
        algorithm.plan(this, slice, schedule);
    }

    @Override
    int jobPod(int pod) {
        return placement().jobPod(pod);
    }

    @Override
    List<Integer> ranksAt(int pod) {
        return context.jobRanksOf(pod);
    }

    @Override
    Reducer reducer() {
        return Reducers.of(type(), operator());
    }

    @Override
    void onFrame(Frame frame) {
        if (signature().matches(frame.signature)) {
            exchange.onFrame(frame);
            return;
        }
        int sender = ranksAt(placement().podOfJobPod(frame.pod)).getFirst();
        context.collectives.agree(calls.getFirst().member.local.rank, signature(), sender, frame.signature);
        context.onFrame(frame);
    }

    @Override
    void ended() {
        succeedAll();
        context.collectives.onRunEnded();
    }

    @Override
    public Kind kind() {
        return signature().kind();
    }

    @Override
    public ElementType type() {
        return signature().type();
    }

    @Override
    public Operator operator() {
        return signature().operator();
    }

    @Override
    public int root() {
        return kind().hasRoot() ? (int) signature().detail : 0;
    }

    @Override
    public long blockBytes() {
        return signature().blockBytes;
    }

    @Override
    public Placement placement() {
        return context.placement();
    }

    @Override
    public int pod() {
        return context.pod;
    }

    @Override
    public long inputBytes(int member, int rank) {
        return bytes(calls.get(member).input, Shape.ofInput(kind(), isRoot(member)), rank);
    }

    @Override
    public long inputOffset(int member, int rank) {
        return offset(calls.get(member).input, Shape.ofInput(kind(), isRoot(member)), rank);
    }

    @Override
    public long outputBytes(int member, int rank) {
        return bytes(calls.get(member).output, Shape.ofOutput(kind(), isRoot(member)), rank);
    }

    @Override
    public long outputOffset(int member, int rank) {
        return offset(calls.get(member).output, Shape.ofOutput(kind(), isRoot(member)), rank);
    }

    @Override
    public boolean inPlace(int member) {
        return calls.get(member).inPlace;
    }

    private boolean isRoot(int member) {
        return calls.get(member).member.rank == root();
    }

    private long bytes(Operand operand, Shape shape, int rank) {
        if (shape != Shape.BLOCK_PER_RANK) {
            return operand.bytes;
        }
        return operand.table != null ? operand.table[2 * rank] : blockBytes();
    }

    private long offset(Operand operand, Shape shape, int rank) {
        if (shape != Shape.BLOCK_PER_RANK) {
            return 0;
        }
        return operand.table != null ? operand.table[2 * rank + 1] : rank * blockBytes();
    }
}
