package io.commjob.collectives.reference;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Arithmetic on arrays of elements, one at a time and as plainly as possible. It shares no code with the kernels. */
public final class Elements {
    private Elements() {}

    /** Combines the operands from left to right. Half-size floats are rounded once, at the end. */
    public static byte[] reduce(ElementType type, Operator operator, List<byte[]> operands) {
        byte[] result = new byte[operands.getFirst().length];
        for (int index = 0; index < result.length / type.bytes(); index++) {
            if (type.isFloat()) {
                double value = getFloat(type, operands.getFirst(), index);
                for (byte[] operand : operands.subList(1, operands.size())) {
                    value = inWorkingPrecision(type, apply(operator, value, getFloat(type, operand, index)));
                }
                putFloat(type, result, index, value);
            } else {
                long value = getInteger(type, operands.getFirst(), index);
                for (byte[] operand : operands.subList(1, operands.size())) {
                    value = apply(operator, value, getInteger(type, operand, index));
                }
                putInteger(type, result, index, value);
            }
        }
        return result;
    }

    public static byte[] divide(ElementType type, byte[] sums, int divisor) {
        byte[] result = new byte[sums.length];
        for (int index = 0; index < result.length / type.bytes(); index++) {
            putFloat(type, result, index, inWorkingPrecision(type, getFloat(type, sums, index) / divisor));
        }
        return result;
    }

    public static double getFloat(ElementType type, byte[] array, int index) {
        ByteBuffer buffer = ByteBuffer.wrap(array).order(ByteOrder.nativeOrder());
        return switch (type) {
            case FLOAT16 -> Float.float16ToFloat(buffer.getShort(index * 2));
            case BFLOAT16 -> Float.intBitsToFloat(buffer.getShort(index * 2) << 16);
            case FLOAT32 -> buffer.getFloat(index * 4);
            default -> buffer.getDouble(index * 8);
        };
    }

    /** Stores the nearest value of the type, and for any NaN the canonical one. */
    public static void putFloat(ElementType type, byte[] array, int index, double value) {
        long bits = switch (type) {
            case FLOAT16 -> Double.isNaN(value) ? 0x7E00 : Float.floatToFloat16((float) value);
            case BFLOAT16 -> Float.floatToIntBits((float) nearestBfloat16(value)) >> 16;
            case FLOAT32 -> Float.floatToIntBits((float) value);
            default -> Double.doubleToLongBits(value);
        };
        putInteger(type, array, index, bits);
    }

    public static void putInteger(ElementType type, byte[] array, int index, long value) {
        ByteBuffer buffer = ByteBuffer.wrap(array).order(ByteOrder.nativeOrder());
        switch (type.bytes()) {
            case 1 -> buffer.put(index, (byte) value);
            case 2 -> buffer.putShort(index * 2, (short) value);
            case 4 -> buffer.putInt(index * 4, (int) value);
            default -> buffer.putLong(index * 8, value);
        }
    }

    private static long getInteger(ElementType type, byte[] array, int index) {
        ByteBuffer buffer = ByteBuffer.wrap(array).order(ByteOrder.nativeOrder());
        return switch (type) {
            case BOOL -> array[index] == 0 ? 0 : 1;
            case UINT8 -> array[index] & 0xFF;
            case INT8 -> array[index];
            case INT16 -> buffer.getShort(index * 2);
            case INT32 -> buffer.getInt(index * 4);
            default -> buffer.getLong(index * 8);
        };
    }

    private static double nearestBfloat16(double value) {
        int lastPlace = Math.max(Math.getExponent(value), Float.MIN_EXPONENT) - 7;
        return Math.scalb(Math.rint(Math.scalb(value, -lastPlace)), lastPlace);
    }

    /** A double has over twice a float's digits, so rounding through it changes no sum, product or quotient. */
    private static double inWorkingPrecision(ElementType type, double value) {
        return type == ElementType.FLOAT64 ? value : (float) value;
    }

    private static double apply(Operator operator, double left, double right) {
        return switch (operator) {
            case SUM, AVG -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            default -> throw new AssertionError(operator);
        };
    }

    private static long apply(Operator operator, long left, long right) {
        return switch (operator) {
            case SUM -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            case MAX -> Math.max(left, right);
            case AND -> left & right;
            case OR -> left | right;
            case XOR -> left ^ right;
            case AVG -> throw new AssertionError(operator);
        };
    }
}
