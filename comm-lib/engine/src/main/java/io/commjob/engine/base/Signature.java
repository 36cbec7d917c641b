package io.commjob.engine.base;

import io.commjob.channel.Codes;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.util.function.IntUnaryOperator;

/** What all ranks of a collective must agree on. A point-to-point message uses only the type and the size. */
public final class Signature {
    /** Indexed by the channel's {@link Codes}. */
    public static final Kind[] KINDS = Kind.values();

    public static final ElementType[] TYPES = ElementType.values();
    public static final Operator[] OPERATORS = Operator.values();

    public int kindCode;
    public int typeCode;
    public int operatorCode;
    public long blockBytes;

    /** The root; or a hash of the counts, where all ranks give the same ones; or 0. */
    public long detail;

    public Kind kind() {
        return KINDS[kindCode];
    }

    public ElementType type() {
        return TYPES[typeCode];
    }

    public Operator operator() {
        return OPERATORS[operatorCode];
    }

    public void clear() {
        kindCode = 0;
        typeCode = 0;
        operatorCode = 0;
        blockBytes = 0;
        detail = 0;
    }

    public Signature set(Signature other) {
        kindCode = other.kindCode;
        typeCode = other.typeCode;
        operatorCode = other.operatorCode;
        blockBytes = other.blockBytes;
        detail = other.detail;
        return this;
    }

    public boolean matches(Signature other) {
        return kindCode == other.kindCode
                && typeCode == other.typeCode
                && operatorCode == other.operatorCode
                && blockBytes == other.blockBytes
                && detail == other.detail;
    }

    /** Such as "reduce(float32[100], sum, root 0)". */
    public String describe(IntUnaryOperator jobRank) {
        Kind kind = kind();
        if (kind == Kind.BARRIER) {
            return "barrier()";
        }
        long count = blockBytes / type().bytes();
        String elements = switch (kind) {
            case GATHERV, SCATTERV, ALLTOALLV -> "";
            case ALLGATHERV, REDUCESCATTERV -> ", counts up to " + count + " with checksum " + Long.toHexString(detail);
            default -> "[" + count + "]";
        };
        return kind.label() + "(" + type().label() + elements
                + (kind.reduces() ? ", " + operator().label() : "")
                + (kind.hasRoot() ? ", root " + jobRank.applyAsInt((int) detail) : "") + ")";
    }
}
