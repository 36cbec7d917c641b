package io.commjob.engine.collective;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Widened;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.pipeline.Pipeline;
import io.commjob.engine.pipeline.PipelineTable;
import io.commjob.engine.pipeline.TurnQueue;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** A communicator's running collective. Its algorithm sees it as a {@link Collective}, and plans its slices. */
final class CollectivePipeline extends Pipeline implements Collective {
    private static final long MIN_BULK_BYTES = 8 << 20;

    private final CollectiveQueue queue;
    private final TurnQueue turns;
    private final AlgorithmTable algorithms;
    private final Widened widened = new Widened(this);
    private Collective planned = this;

    @SuppressWarnings("NullAway.Init") // Set by start().
    private Algorithm algorithm;

    CollectivePipeline(
            PipelineTable table, AlgorithmTable algorithms, CollectiveQueue queue, Communicator communicator) {
        super(table);
        this.algorithms = algorithms;
        this.queue = queue;
        turns = table.turns;
        this.communicator = communicator;
    }

    void start() {
        boolean widens = Widened.isNeeded(this);
        combinesInputs = !widens && kind() == Kind.ALLREDUCE && calls.size() > 1 && allCanCombine();
        planned = widens ? widened : this;
        algorithm = algorithms.choose(planned);
        begin(communicator.collectiveSequence, algorithm.slices(planned));
    }

    @Override
    protected void plan(long slice, Schedule schedule) {
        algorithm.plan(planned, slice, schedule);
        if (planned instanceof Widened) {
            schedule.widen();
        }
    }

    @Override
    protected boolean isBulk() {
        return blockBytes() >= MIN_BULK_BYTES && placement().pods() > 1;
    }

    @Override
    protected void addPods(BitSet pods) {
        IntStream.range(0, placement().pods()).map(this::jobPod).forEach(pods::set);
    }

    @Override
    protected int jobPod(int pod) {
        return placement().jobPod(pod);
    }

    @Override
    protected List<Integer> ranksAt(int pod) {
        return communicator.jobRanksOf(pod);
    }

    @Override
    public void onFrame(Frame frame) {
        if (frame.type == FrameType.TURN_QUERY) {
            turns.onQuery(frame);
            return;
        }
        if (signature().matches(frame.signature)) {
            super.onFrame(frame);
            return;
        }
        int sender = ranksAt(placement().podOfJobPod(frame.pod)).getFirst();
        queue.checkMatch(calls.getFirst(), sender, frame.signature);
        communicator.rejectFrame(frame);
    }

    @Override
    protected void onSizeMismatch(Schedule.Step step, long otherBytes) {
        boolean receivesHere = communicator.jobPodOf(step.second) == communicator.job.self;
        long sent = (receivesHere ? otherBytes : step.bytes) / type().bytes();
        long expected = (receivesHere ? step.bytes : otherBytes) / type().bytes();
        queue.failMismatch("in " + signature().describe(communicator::jobRank) + " rank "
                + communicator.jobRank(step.first) + " sends " + sent + " elements to rank "
                + communicator.jobRank(step.second) + ", which expects " + expected);
    }

    @Override
    protected void onComplete() {
        queue.onCompleting();
        succeedAll();
        queue.onComplete();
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
        return communicator.placement();
    }

    @Override
    public int pod() {
        return communicator.pod;
    }

    @Override
    public long inputBytes(int member, int rank) {
        return calls.get(member).input.blockBytes(rank);
    }

    @Override
    public long inputOffset(int member, int rank) {
        return calls.get(member).input.blockOffset(rank);
    }

    @Override
    public long outputBytes(int member, int rank) {
        return calls.get(member).output.blockBytes(rank);
    }

    @Override
    public long outputOffset(int member, int rank) {
        return calls.get(member).output.blockOffset(rank);
    }

    @Override
    public boolean inPlace(int member) {
        return calls.get(member).inPlace || (combinesInputs && member == 0);
    }

    @Override
    public boolean combinesInputs() {
        return combinesInputs;
    }

    /** Data in an arena needs no copy, so only ordinary memory gains by it. */
    private boolean allCanCombine() {
        for (int i = 0; i < calls.size(); i++) {
            Call call = calls.get(i);
            if (!call.canCombine || !call.input.isStreamed() || !call.output.isStreamed()) {
                return false;
            }
        }
        return true;
    }
}
