package io.commjob.collectives.kernel;

import java.util.Locale;

/** How a reduction combines elements. */
public enum Operator {
    SUM,
    PRODUCT,
    MIN,
    MAX,
    AVG,
    AND,
    OR,
    XOR;

    /** An integer average is refused because its sum would wrap before the division. */
    public boolean appliesTo(ElementType type) {
        return switch (this) {
            case SUM, PRODUCT -> type != ElementType.BOOL;
            case MIN, MAX -> true;
            case AVG -> type.isFloat();
            case AND, OR, XOR -> !type.isFloat();
        };
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
