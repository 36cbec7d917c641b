package io.commjob.engine;

import io.commjob.channel.Codes;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.util.function.IntUnaryOperator;

/** What all ranks of a collective must agree on. A point-to-point message uses only the type and the size. */
final class Signature {
    /** By their {@link Codes}. */
    static final Kind[] KINDS = Kind.values();

    static final ElementType[] TYPES = ElementType.values();
    static final Operator[] OPERATORS = Operator.values();

    int kindCode;
    int typeCode;
    int operatorCode;
    long blockBytes;

    /** The root; or a hash of the counts, where all ranks give the same ones; or 0. */
    long detail;

    Kind kind() {
        return KINDS[kindCode];
    }

    ElementType type() {
        return TYPES[typeCode];
    }

    Operator operator() {
        return OPERATORS[operatorCode];
    }

    void clear() {
        kindCode = 0;
        typeCode = 0;
        operatorCode = 0;
        blockBytes = 0;
        detail = 0;
    }

    Signature set(Signature other) {
        kindCode = other.kindCode;
        typeCode = other.typeCode;
        operatorCode = other.operatorCode;
        blockBytes = other.blockBytes;
        detail = other.detail;
        return this;
    }

    boolean matches(Signature other) {
        return kindCode == other.kindCode
                && typeCode == other.typeCode
                && operatorCode == other.operatorCode
                && blockBytes == other.blockBytes
                && detail == other.detail;
    }

    /** Such as "reduce(float32[100], sum, root 0)". */
    String describe(IntUnaryOperator jobRank) {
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
