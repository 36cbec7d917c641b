package io.commjob.client;

import io.commjob.channel.Codes;
import java.util.Locale;

/** How a reduction combines elements. Integers wrap, and a NaN in any operand gives NaN. */
public enum Op {
    /** For numbers. */
    SUM(Codes.OPERATOR_SUM),
    /** For numbers. */
    PRODUCT(Codes.OPERATOR_PRODUCT),
    MIN(Codes.OPERATOR_MIN),
    MAX(Codes.OPERATOR_MAX),
    /** For floating-point types. */
    AVG(Codes.OPERATOR_AVG),
    /** Bitwise, for integers and bool. */
    AND(Codes.OPERATOR_AND),
    /** Bitwise, for integers and bool. */
    OR(Codes.OPERATOR_OR),
    /** Bitwise, for integers and bool. */
    XOR(Codes.OPERATOR_XOR);

    final int code;

    Op(int code) {
        this.code = code;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
