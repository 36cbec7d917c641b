package io.commjob.libfabric;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.system.Native;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Calls into libfabric. Most of its API is inline C that calls through tables of function pointers, so this class reads
 * the same tables. Offsets are those of ABI 1.9 on amd64; {@code NativeConstantsTest} checks them.
 */
final class Fi {
    static final int FI_EAGAIN = 11;
    static final int FI_EAVAIL = 259;
    static final int FI_ETRUNC = 265;
    static final int FI_AV_TABLE = 2;
    static final long FI_RECV = 1 << 10;
    static final long FI_SEND = 1 << 11;

    /** An {@code fi_*} function: the offset of its table in the object, and its own offset in the table. */
    enum Method {
        CLOSE(16, 8),
        BIND(16, 16),
        CONTROL(16, 24),
        DOMAIN(24, 8),
        EQ_OPEN(24, 24),
        TRYWAIT(24, 40),
        AV_OPEN(24, 8),
        CQ_OPEN(24, 16),
        ENDPOINT(24, 24),
        MR_REGATTR(32, 24),
        AV_INSERT(24, 8),
        CQ_READ(24, 8),
        CQ_READERR(24, 24),
        EQ_READERR(24, 16),
        GETNAME(32, 16),
        TRECV(56, 8),
        TSEND(56, 32);

        private final int table;
        private final int entry;

        Method(int table, int entry) {
            this.table = table;
            this.entry = entry;
        }

        /** Binds the method to an object once, so that calling it allocates nothing. */
        Bound on(long object) {
            return new Bound(MemorySegment.ofAddress(pointer(pointer(object + table) + entry)), object);
        }
    }

    /** A function ignores the arguments past its own, so one signature serves for all. */
    record Bound(MemorySegment function, long object) {
        private static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(Native.signature(8));

        /** Every method returns a count or a negative error number, both within an int. */
        int call(long a, long b, long c, long d, long e, long f, long g) {
            return (int) invoke(a, b, c, d, e, f, g);
        }

        int call(long a, long b, long c) {
            return call(a, b, c, 0, 0, 0, 0);
        }

        /** Calls a method without arguments on another object of the same kind. */
        void callOn(long sibling) {
            invokeOn(sibling, 0, 0, 0, 0, 0, 0, 0);
        }

        long invoke(long a, long b, long c, long d, long e, long f, long g) {
            return invokeOn(object, a, b, c, d, e, f, g);
        }

        private long invokeOn(long target, long a, long b, long c, long d, long e, long f, long g) {
            try {
                return (long) CALL.invokeExact(function, target, a, b, c, d, e, f, g);
            } catch (Throwable thrown) {
                throw Native.unexpected(thrown);
            }
        }
    }

    private Fi() {}

    static String describe(int error) {
        return MEMORY.getString(exported("fi_strerror", Math.abs(error)).invoke(0, 0, 0, 0, 0, 0, 0));
    }

    static void close(long object) {
        Method.CLOSE.on(object).call(0, 0, 0);
    }

    static long pointer(long address) {
        return MEMORY.get(JAVA_LONG, address);
    }

    /** A function that the library exports, bound to its first argument. */
    static Bound exported(String name, long firstArgument) {
        return new Bound(FabricLibrary.load().findOrThrow(name), firstArgument);
    }
}
