package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Reduces integers, which wrap on overflow, and bools, where nonzero is true. Each lane type has a loop of its own,
 * because the compiler turns vector calls into instructions only where it sees their exact type.
 */
record IntegerKernel(ElementType type, Operator operator) implements Kernel {
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        int width = type.bytes();
        long whole = Kernel.vectorizedBytes(bytes, width);
        if (whole > 0) {
            reduceByType(target, sources, count, whole);
        }
        for (long at = whole; at < bytes; at += width) {
            long result = load(sources[0] + at);
            for (int source = 1; source < count; source++) {
                result = combine(result, load(sources[source] + at));
            }
            store(target + at, result);
        }
    }

    @Override
    public void divide(long target, long bytes, int divisor) {
        throw new UnsupportedOperationException("avg does not apply to " + type.label());
    }

    private long combine(long left, long right) {
        return switch (operator) {
            case SUM, AVG -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case AND -> left & right;
            case OR -> left | right;
            case XOR -> left ^ right;
        };
    }

    private long load(long address) {
        return switch (type) {
            case BOOL -> ALL.get(JAVA_BYTE, address) == 0 ? 0 : 1;
            case UINT8 -> Byte.toUnsignedLong(ALL.get(JAVA_BYTE, address));
            case INT8 -> ALL.get(JAVA_BYTE, address);
            case INT16 -> ALL.get(JAVA_SHORT_UNALIGNED, address);
            case INT32 -> ALL.get(JAVA_INT_UNALIGNED, address);
            default -> ALL.get(JAVA_LONG_UNALIGNED, address);
        };
    }

    private void store(long address, long value) {
        switch (type.bytes()) {
            case Byte.BYTES -> ALL.set(JAVA_BYTE, address, (byte) value);
            case Short.BYTES -> ALL.set(JAVA_SHORT_UNALIGNED, address, (short) value);
            case Integer.BYTES -> ALL.set(JAVA_INT_UNALIGNED, address, (int) value);
            default -> ALL.set(JAVA_LONG_UNALIGNED, address, value);
        }
    }

    private void reduceByType(long target, long[] sources, int count, long bytes) {
        if (type == ElementType.BOOL) {
            reduceBoolVectors(target, sources, count, bytes);
        } else if (operator == Operator.AND || operator == Operator.OR || operator == Operator.XOR) {
            reduceBitVectors(target, sources, count, bytes);
        } else {
            switch (type) {
                case INT8, UINT8 -> reduceByteVectors(target, sources, count, bytes);
                case INT16 -> reduceShortVectors(target, sources, count, bytes);
                case INT32 -> reduceIntVectors(target, sources, count, bytes);
                default -> reduceLongVectors(target, sources, count, bytes);
            }
        }
    }

    private void reduceBoolVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            ByteVector result = ByteVector.fromMemorySegment(BYTES, ALL, sources[0] + at, ORDER)
                    .lanewise(VectorOperators.UMIN, (byte) 1);
            for (int source = 1; source < count; source++) {
                ByteVector next = ByteVector.fromMemorySegment(BYTES, ALL, sources[source] + at, ORDER)
                        .lanewise(VectorOperators.UMIN, (byte) 1);
                result = switch (chosen) {
                    case AND, MIN -> next.and(result);
                    case OR, MAX -> next.or(result);
                    default -> next.lanewise(VectorOperators.XOR, result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private void reduceBitVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            LongVector result = LongVector.fromMemorySegment(LONGS, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                LongVector next = LongVector.fromMemorySegment(LONGS, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case AND -> next.and(result);
                    case OR -> next.or(result);
                    default -> next.lanewise(VectorOperators.XOR, result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private void reduceByteVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        boolean unsigned = type == ElementType.UINT8;
        for (long at = 0; at < bytes; at += STEP) {
            ByteVector result = ByteVector.fromMemorySegment(BYTES, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                ByteVector next = ByteVector.fromMemorySegment(BYTES, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> unsigned ? next.lanewise(VectorOperators.UMIN, result) : next.min(result);
                    default -> unsigned ? next.lanewise(VectorOperators.UMAX, result) : next.max(result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private void reduceShortVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            ShortVector result = ShortVector.fromMemorySegment(SHORTS, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                ShortVector next = ShortVector.fromMemorySegment(SHORTS, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> next.min(result);
                    default -> next.max(result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private void reduceIntVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            IntVector result = IntVector.fromMemorySegment(INTS, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                IntVector next = IntVector.fromMemorySegment(INTS, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> next.min(result);
                    default -> next.max(result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private void reduceLongVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            LongVector result = LongVector.fromMemorySegment(LONGS, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                LongVector next = LongVector.fromMemorySegment(LONGS, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> next.min(result);
                    default -> next.max(result);
                };
            }
            result.intoMemorySegment(ALL, target + at, ORDER);
        }
    }
}
