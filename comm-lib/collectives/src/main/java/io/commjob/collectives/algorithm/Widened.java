package io.commjob.collectives.algorithm;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;

/**
 * A reduction of a 16-bit type, as a call on float32. Its algorithm plans for this, and {@link Schedule#widen} adds the
 * conversions. So partial results do not overflow and are rounded once, at the price of twice the traffic.
 */
public record Widened(Collective call) implements Collective {
    static final int FACTOR = Float.BYTES / Short.BYTES;

    /** One pass over one pod's inputs works in float32 anyway. Bfloat16 has its range, which a sum for an average may leave. */
    public static boolean isNeeded(Collective call) {
        Kind kind = call.kind();
        if (!kind.reduces() || (call.type() != ElementType.FLOAT16 && call.type() != ElementType.BFLOAT16)) {
            return false;
        }
        boolean onePass = call.placement().pods() == 1 && kind != Kind.SCAN && kind != Kind.EXSCAN;
        return switch (call.operator()) {
            case AVG -> true;
            case SUM, PRODUCT -> call.type() == ElementType.FLOAT16 && !onePass;
            default -> false;
        };
    }

    @Override
    public Kind kind() {
        return call.kind();
    }

    @Override
    public ElementType type() {
        return ElementType.FLOAT32;
    }

    @Override
    public Operator operator() {
        return call.operator();
    }

    @Override
    public int root() {
        return call.root();
    }

    @Override
    public long blockBytes() {
        return FACTOR * call.blockBytes();
    }

    @Override
    public Placement placement() {
        return call.placement();
    }

    @Override
    public int pod() {
        return call.pod();
    }

    @Override
    public long inputBytes(int member, int rank) {
        return FACTOR * call.inputBytes(member, rank);
    }

    @Override
    public long inputOffset(int member, int rank) {
        return FACTOR * call.inputOffset(member, rank);
    }

    @Override
    public long outputBytes(int member, int rank) {
        return FACTOR * call.outputBytes(member, rank);
    }

    @Override
    public long outputOffset(int member, int rank) {
        return FACTOR * call.outputOffset(member, rank);
    }

    /** The widened input and output are in scratch memory of their own. */
    @Override
    public boolean inPlace(int member) {
        return false;
    }
}
