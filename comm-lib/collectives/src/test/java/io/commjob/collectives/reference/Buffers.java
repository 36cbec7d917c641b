package io.commjob.collectives.reference;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.client.Buffer;
import io.commjob.client.DataType;
import io.commjob.client.Session;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** One thread's buffers, each in a kind of memory drawn at random, between margins that no call may touch. */
final class Buffers implements AutoCloseable {
    private static final int MARGIN = 2;
    private static final byte UNTOUCHED = 0x3C;

    private enum Memory {
        ARENA,
        MISALIGNED_ARENA,
        ARRAY,
        HEAP_BYTE_BUFFER,
        DIRECT_BYTE_BUFFER,
        MISALIGNED_SEGMENT,
        CONFINED_SEGMENT
    }

    private final Session session;
    private final SplittableRandom random;
    private final List<Buffer> withMargins = new ArrayList<>();
    private final List<Buffer> allocated = new ArrayList<>();
    private final Arena confined = Arena.ofConfined();

    Buffers(Session session, SplittableRandom random) {
        this.session = session;
        this.random = random;
    }

    Buffer holding(DataType type, byte[] content) {
        int count = content.length / type.bytes();
        List<Memory> kinds = List.of(Memory.values());
        Memory memory = random.nextInt(4) == 0 ? Memory.ARENA : kinds.get(random.nextInt(kinds.size()));
        Buffer outer = make(memory, type, count + 2 * MARGIN);
        outer.segment().fill(UNTOUCHED);
        withMargins.add(outer);
        Buffer inner = outer.slice(MARGIN, count);
        inner.segment().copyFrom(MemorySegment.ofArray(content));
        return inner;
    }

    /** Whether any buffer is confined to this thread, in which case a call on it cannot give a future. */
    boolean hasConfined() {
        return withMargins.stream().anyMatch(buffer -> buffer.segment().scope().equals(confined.scope()));
    }

    void checkMargins(Object context) {
        for (Buffer outer : withMargins) {
            byte[] untouched = new byte[MARGIN * outer.type().bytes()];
            Arrays.fill(untouched, UNTOUCHED);
            compare(outer.slice(0, MARGIN), untouched, "margin before a buffer", context);
            compare(outer.slice(outer.count() - MARGIN, MARGIN), untouched, "margin after a buffer", context);
        }
    }

    @Override
    public void close() {
        allocated.forEach(Buffer::close);
        confined.close();
    }

    static void compare(Buffer actual, byte[] expected, String what, Object context) {
        int at = Arrays.mismatch(actual.segment().toArray(JAVA_BYTE), expected);
        if (at >= 0) {
            throw new AssertionError(
                    "The " + what + " is wrong at byte " + at + " of " + actual.segment() + " in " + context);
        }
    }

    private Buffer make(Memory memory, DataType type, int count) {
        int bytes = count * type.bytes();
        return switch (memory) {
            case ARENA -> allocate(bytes).as(type);
            case MISALIGNED_ARENA -> allocate(bytes + 1).slice(1, bytes).as(type);
            case ARRAY -> array(type, count).as(type);
            case HEAP_BYTE_BUFFER -> window(ByteBuffer.allocate(bytes + 5), type);
            case DIRECT_BYTE_BUFFER -> window(ByteBuffer.allocateDirect(bytes + 5), type);
            case MISALIGNED_SEGMENT ->
                Buffer.wrap(Arena.ofAuto().allocate(bytes + 1L).asSlice(1), type);
            case CONFINED_SEGMENT -> Buffer.wrap(confined.allocate(bytes), type);
        };
    }

    private Buffer allocate(int bytes) {
        allocated.add(session.allocate(DataType.INT8, bytes));
        return allocated.getLast();
    }

    private static Buffer array(DataType type, int count) {
        return switch (type) {
            case INT8, UINT8, BOOL -> Buffer.wrap(new byte[count]);
            case INT16, FLOAT16, BFLOAT16 -> Buffer.wrap(new short[count]);
            case INT32 -> Buffer.wrap(new int[count]);
            case INT64 -> Buffer.wrap(new long[count]);
            case FLOAT32 -> Buffer.wrap(new float[count]);
            case FLOAT64 -> Buffer.wrap(new double[count]);
        };
    }

    private static Buffer window(ByteBuffer bytes, DataType type) {
        return Buffer.wrap(bytes.order(ByteOrder.nativeOrder()).position(3).limit(bytes.capacity() - 2), type);
    }
}
