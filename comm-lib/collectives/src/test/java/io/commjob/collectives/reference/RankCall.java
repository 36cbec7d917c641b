package io.commjob.collectives.reference;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Request;
import io.commjob.client.Session;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** One rank's buffers and call for a scenario. The kinds of memory, and the way to wait, are drawn at random. */
public final class RankCall implements AutoCloseable {
    private final Scenario scenario;
    private final Reference reference;
    private final int rank;
    private final SplittableRandom random;
    private final Buffers buffers;
    private final Buffer whole;
    private final Buffer input;
    private final Buffer output;
    private final ApiCall call;

    public RankCall(Session session, Communicator ranks, Scenario scenario, SplittableRandom random) {
        this.scenario = scenario;
        this.random = random;
        reference = new Reference(scenario);
        rank = ranks.rank();
        buffers = new Buffers(session, random);
        DataType type = DataType.valueOf(scenario.type().name());
        whole = buffers.holding(type, reference.before(rank));
        if (scenario.isInPlace(rank)) {
            input = whole.slice(scenario.inPlaceInputStart(rank), scenario.inputLength(rank));
            output = whole.slice(scenario.inPlaceOutputStart(rank), scenario.outputLength(rank));
        } else {
            input = buffers.holding(type, reference.input(rank));
            output = whole;
        }
        call = new ApiCall(
                scenario,
                ranks,
                scenario.inputBlocks(rank) > 0 ? input : null,
                scenario.outputBlocks(rank) > 0 ? output : null);
    }

    /** Replaces the input by floats whose sums and products round, so that any change in their order shows. */
    public void useValuesThatRound() {
        SplittableRandom values = new SplittableRandom(scenario.seed() + rank);
        byte[] content = new byte[(int) input.bytes()];
        for (int index = 0; index < input.count(); index++) {
            Elements.putFloat(scenario.type(), content, index, values.nextGaussian(1, 0.3));
        }
        input.segment().copyFrom(MemorySegment.ofArray(content));
    }

    public void run() {
        switch (random.nextInt(buffers.hasConfined() ? 2 : 3)) {
            case 0 -> call.run();
            case 1 -> call.start().await();
            default -> call.start().future().join();
        }
    }

    public Request start() {
        return call.start();
    }

    public byte[] output() {
        return output.segment().toArray(JAVA_BYTE);
    }

    /** Throws unless the output is the reference's, and all else is as it was. */
    public void check() {
        String context = "rank " + rank + " of " + scenario;
        Buffers.compare(whole, reference.after(rank), "output", context);
        if (!scenario.isInPlace(rank)) {
            Buffers.compare(input, reference.input(rank), "input", context);
        }
        buffers.checkMargins(context);
    }

    @Override
    public void close() {
        buffers.close();
    }
}
