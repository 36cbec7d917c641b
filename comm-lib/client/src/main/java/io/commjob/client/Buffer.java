package io.commjob.client;

import io.commjob.client.internal.Allocation;
import io.commjob.client.internal.Connection;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Typed memory for calls. A buffer from {@link Session#allocate} is in the arena, where the sidecar uses it without a
 * copy. A buffer from {@code wrap} is a view of ordinary memory of any size, which is copied through shared memory. Any
 * buffer or slice can be passed to any call. Do not use it until that call has completed.
 */
public final class Buffer implements AutoCloseable {
    private final MemorySegment segment;
    private final DataType type;
    final @Nullable Allocation allocation;

    /** Set only in the buffer that frees the allocation, and not in its views. */
    private final @Nullable Connection owner;

    Buffer(MemorySegment segment, DataType type, @Nullable Allocation allocation, @Nullable Connection owner) {
        if (segment.byteSize() % type.bytes() != 0) {
            throw CommJobException.invalid(
                    segment.byteSize() + " bytes are not a whole number of " + type + " elements.");
        }
        this.segment = segment;
        this.type = type;
        this.allocation = allocation;
        this.owner = owner;
    }

    /** As int8; {@link #as} makes it uint8 or bool. */
    public static Buffer wrap(byte[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.INT8);
    }

    /** As int16; {@link #as} makes it float16 or bfloat16. */
    public static Buffer wrap(short[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.INT16);
    }

    public static Buffer wrap(int[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.INT32);
    }

    public static Buffer wrap(long[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.INT64);
    }

    public static Buffer wrap(float[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.FLOAT32);
    }

    public static Buffer wrap(double[] array) {
        return wrap(MemorySegment.ofArray(array), DataType.FLOAT64);
    }

    /** The bytes from position to limit. For elements of several bytes, the order must be the machine's. */
    public static Buffer wrap(ByteBuffer bytes, DataType type) {
        if (type.bytes() > 1 && !bytes.order().equals(ByteOrder.nativeOrder())) {
            throw CommJobException.invalid("A ByteBuffer of " + type
                    + " must be in the machine's byte order: call order(ByteOrder.nativeOrder()) before filling it.");
        }
        return wrap(MemorySegment.ofBuffer(bytes), type);
    }

    /** If the segment is confined to a thread, an async call on it progresses only while that thread waits or tests. */
    public static Buffer wrap(MemorySegment segment, DataType type) {
        return new Buffer(segment, type, null, null);
    }

    public DataType type() {
        return type;
    }

    /** The length in elements. */
    public long count() {
        return segment.byteSize() / type.bytes();
    }

    /** The length in bytes. */
    public long bytes() {
        return segment.byteSize();
    }

    /** The memory itself. Once the buffer is closed, any access throws. */
    public MemorySegment segment() {
        return segment;
    }

    /** A view of {@code count} elements from {@code offset} on. */
    public Buffer slice(long offset, long count) {
        Objects.checkFromIndexSize(offset, count, count());
        return new Buffer(segment.asSlice(offset * type.bytes(), count * type.bytes()), type, allocation, null);
    }

    /** A view of the same bytes as another type. */
    public Buffer as(DataType other) {
        return new Buffer(segment, other, allocation, null);
    }

    /** An element of int32 or a narrower integer type; a bool is 0 or 1. */
    public int getInt(long index) {
        return switch (type) {
            case INT8, BOOL -> segment.get(ValueLayout.JAVA_BYTE, index);
            case UINT8 -> Byte.toUnsignedInt(segment.get(ValueLayout.JAVA_BYTE, index));
            case INT16 -> segment.getAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index);
            default -> typed(DataType.INT32).getAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index);
        };
    }

    /** A narrower integer type keeps the low bits, and a bool is true for all but 0. */
    public void setInt(long index, int value) {
        switch (type) {
            case INT8, UINT8 -> segment.set(ValueLayout.JAVA_BYTE, index, (byte) value);
            case BOOL -> segment.set(ValueLayout.JAVA_BOOLEAN, index, value != 0);
            case INT16 -> segment.setAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index, (short) value);
            default -> typed(DataType.INT32).setAtIndex(ValueLayout.JAVA_INT_UNALIGNED, index, value);
        }
    }

    public long getLong(long index) {
        return typed(DataType.INT64).getAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index);
    }

    public void setLong(long index, long value) {
        typed(DataType.INT64).setAtIndex(ValueLayout.JAVA_LONG_UNALIGNED, index, value);
    }

    /** An element of float32, float16 or bfloat16. */
    public float getFloat(long index) {
        if (type == DataType.FLOAT16 || type == DataType.BFLOAT16) {
            short bits = segment.getAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index);
            return type == DataType.FLOAT16 ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << 16);
        }
        return typed(DataType.FLOAT32).getAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, index);
    }

    /** For a 16-bit type, rounds to the nearest value, with ties to even. */
    public void setFloat(long index, float value) {
        if (type == DataType.FLOAT16 || type == DataType.BFLOAT16) {
            short bits = type == DataType.FLOAT16 ? Float.floatToFloat16(value) : toBfloat16(value);
            segment.setAtIndex(ValueLayout.JAVA_SHORT_UNALIGNED, index, bits);
        } else {
            typed(DataType.FLOAT32).setAtIndex(ValueLayout.JAVA_FLOAT_UNALIGNED, index, value);
        }
    }

    public double getDouble(long index) {
        return typed(DataType.FLOAT64).getAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, index);
    }

    public void setDouble(long index, double value) {
        typed(DataType.FLOAT64).setAtIndex(ValueLayout.JAVA_DOUBLE_UNALIGNED, index, value);
    }

    /** Frees an allocated buffer. It does nothing for a view or for wrapped memory. */
    @Override
    public void close() {
        if (owner != null && allocation != null) {
            owner.free(allocation);
        }
    }

    @Override
    public String toString() {
        return type + "[" + count() + "]";
    }

    boolean overlaps(Buffer other) {
        if (bytes() == 0 || other.bytes() == 0) {
            return false;
        }
        long distance = segment.address() - other.segment.address();
        if (distance >= other.bytes() || -distance >= bytes()) {
            return false;
        }
        // A heap segment's address is only an offset, so it cannot be compared across arrays.
        return this == other
                || (segment.isNative() && other.segment.isNative())
                || segment.asOverlappingSlice(other.segment).isPresent();
    }

    private static short toBfloat16(float value) {
        int bits = Float.floatToIntBits(value);
        return (short) ((bits + 0x7FFF + (bits >>> 16 & 1)) >>> 16);
    }

    private MemorySegment typed(DataType expected) {
        if (type != expected) {
            throw CommJobException.invalid("This buffer holds " + type + ", not " + expected + ".");
        }
        return segment;
    }
}
