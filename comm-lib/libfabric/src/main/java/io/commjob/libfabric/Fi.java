package io.commjob.libfabric;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.system.Native;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/**
 * Calls into libfabric. Most of its API is inline C that calls through tables of function pointers, so this class
 * follows the same tables. Offsets are those of ABI 1.9 on amd64, to which later releases only append.
 */
final class Fi {
    static final int AGAIN = -11;
    static final int ERROR_AVAILABLE = -259;
    static final int TRUNCATED = 265;

    /** A function of an object: where its table is in the object, and where it is in the table. */
    enum Method {
        CLOSE(16, 8),
        BIND(16, 16),
        CONTROL(16, 24),
        FABRIC_OPEN_DOMAIN(24, 8),
        FABRIC_TRY_WAIT(24, 40),
        DOMAIN_OPEN_ADDRESSES(24, 8),
        DOMAIN_OPEN_QUEUE(24, 16),
        DOMAIN_OPEN_ENDPOINT(24, 24),
        DOMAIN_REGISTER(32, 24),
        ADDRESSES_INSERT(24, 8),
        QUEUE_READ(24, 8),
        QUEUE_READ_ERROR(24, 24),
        ENDPOINT_NAME(32, 16),
        ENDPOINT_RECEIVE(56, 8),
        ENDPOINT_SEND(56, 32),
        ENDPOINT_INJECT(56, 56);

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

    /** A function ignores the arguments past its own, so one shape serves for all. */
    record Bound(MemorySegment function, long object) {
        private static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(Native.signature(8));

        /** Every method returns a count or a negative error number, both within an int. */
        int call(long a, long b, long c, long d, long e, long f, long g) {
            return (int) invoke(a, b, c, d, e, f, g);
        }

        int call(long a, long b, long c) {
            return call(a, b, c, 0, 0, 0, 0);
        }

        private long invoke(long a, long b, long c, long d, long e, long f, long g) {
            try {
                return (long) CALL.invokeExact(function, object, a, b, c, d, e, f, g);
            } catch (Throwable thrown) {
                throw Native.unexpected(thrown);
            }
        }
    }

    private Fi() {}

    static int getInfo(long version, long node, long service, long flags, long hints, long result) {
        return exported("fi_getinfo", version).call(node, service, flags, hints, result, 0, 0);
    }

    static long newInfo() {
        return exported("fi_dupinfo", 0).invoke(0, 0, 0, 0, 0, 0, 0);
    }

    static void freeInfo(long info) {
        exported("fi_freeinfo", info).call(0, 0, 0);
    }

    static int openFabric(long attributes, long result) {
        return exported("fi_fabric", attributes).call(result, 0, 0);
    }

    static String describe(int error) {
        return MEMORY.getString(exported("fi_strerror", Math.abs(error)).invoke(0, 0, 0, 0, 0, 0, 0));
    }

    static void close(long object) {
        Method.CLOSE.on(object).call(0, 0, 0);
    }

    static long pointer(long address) {
        return MEMORY.get(JAVA_LONG, address);
    }

    private static Bound exported(String name, long firstArgument) {
        return new Bound(FabricLibrary.symbols().findOrThrow(name), firstArgument);
    }
}
