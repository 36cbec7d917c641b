package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * The file that one session shares with its sidecar. Words with different writers are 128 bytes apart.
 *
 * <pre>
 *      0 +--------------------------------------------------------------+
 *        | version (written last) | rank | world size | local rank      |
 *        | heartbeat timeout, ms                                        |
 *    128 | heartbeat, 64 bits                                   sidecar |
 *    256 | sidecar asleep                                               |
 *    384 | client asleep                                                |
 *    512 | submissions consumed, 64 bits                        sidecar |
 *    640 | replies consumed, 64 bits                             client |
 *   1024 | close reason: bytes | text                           sidecar |
 *   4 Ki +--------------------------------------------------------------+
 *        | submission ring                                       client |
 *  36 Ki +--------------------------------------------------------------+
 *        | {@link CallLog}                                       client |
 *  64 Ki +--------------------------------------------------------------+
 *        | reply ring                                           sidecar |
 * 128 Ki +--------------------------------------------------------------+
 *        | relay: used as staging space when none is free               |
 * 256 Ki +--------------------------------------------------------------+
 *        | bounce area: small ordinary buffers, managed by the client   |
 * 512 Ki +--------------------------------------------------------------+
 * </pre>
 *
 * To sleep, a side sets its own flag, fences, and looks at its ring once more. After publishing, a side fences, and if
 * it finds the other's flag set, clears it and rings the doorbell.
 */
public final class SessionLayout {
    public static final int VERSION_AT = 0;
    public static final int RANK_AT = 4;
    public static final int WORLD_SIZE_AT = 8;
    public static final int LOCAL_RANK_AT = 12;

    /** A waiting client fails its calls if the heartbeat does not change for this long. */
    public static final int HEARTBEAT_TIMEOUT_MS_AT = 16;

    public static final int HEARTBEAT_AT = 128;
    public static final int SIDECAR_ASLEEP_AT = 256;
    public static final int CLIENT_ASLEEP_AT = 384;
    public static final int SUBMISSIONS_CONSUMED_AT = 512;
    public static final int REPLIES_CONSUMED_AT = 640;

    /** Why the sidecar closed the session. The length is 0 if it gave no reason. */
    public static final int CLOSE_REASON_BYTES_AT = 1024;

    public static final int CLOSE_REASON_AT = 1028;

    public static final int SUBMISSIONS_AT = 4 << 10;
    public static final int SUBMISSION_SLOTS = 256;
    public static final int CALL_LOG_AT = 36 << 10;
    public static final int REPLIES_AT = 64 << 10;
    public static final int REPLY_SLOTS = 512;
    public static final int RELAY_AT = 128 << 10;
    public static final int RELAY_BYTES = 128 << 10;
    public static final int BOUNCE_AT = 256 << 10;
    public static final int BOUNCE_BYTES = 256 << 10;
    public static final int FILE_BYTES = 512 << 10;

    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private SessionLayout() {}

    /** The caller must check its ring once more before it sleeps. */
    public static void announceSleep(MemorySegment file, int flagAt) {
        INT.setVolatile(file, (long) flagAt, 1);
        VarHandle.fullFence();
    }

    public static void announceAwake(MemorySegment file, int flagAt) {
        INT.setRelease(file, (long) flagAt, 0);
    }

    /** Call after publishing: true means that this caller must ring the doorbell. */
    public static boolean needsDoorbell(MemorySegment file, int flagAt) {
        VarHandle.fullFence();
        return (int) INT.getAcquire(file, (long) flagAt) != 0 && (int) INT.getAndSet(file, (long) flagAt, 0) != 0;
    }

    public static void publishInt(MemorySegment file, long at, int value) {
        INT.setRelease(file, at, value);
    }

    public static int readInt(MemorySegment file, long at) {
        return (int) INT.getAcquire(file, at);
    }

    public static void publishLong(MemorySegment file, long at, long value) {
        LONG.setRelease(file, at, value);
    }

    public static long readLong(MemorySegment file, long at) {
        return (long) LONG.getAcquire(file, at);
    }
}
