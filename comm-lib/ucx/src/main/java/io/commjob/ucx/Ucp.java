package io.commjob.ucx;

import static io.commjob.engine.system.Native.call;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.Lane;
import io.commjob.engine.system.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The UCP calls that JUCX lacks, or that allocate in JUCX. Progress must still go through JUCX, because a JUCX handler
 * that fires inside a foreign call crashes the JVM. {@code NativeConstantsTest} checks the offsets against ucp.h.
 */
final class Ucp {
    static final int UCS_OK = 0;
    static final int UCS_ERR_MESSAGE_TRUNCATED = -9;
    private static final int UCS_ERR_LAST = -100;

    private static final int FIELD_MASK = 0;
    private static final int EP_ATTR_BYTES = 328;
    private static final long UCP_EP_ATTR_FIELD_TRANSPORTS = 8;
    private static final int EP_ATTR_ENTRIES = 296;
    private static final int EP_ATTR_ENTRY_COUNT = 304;
    private static final int EP_ATTR_ENTRY_BYTES = 312;
    private static final int ENTRY_BYTES = 16;
    private static final int ENTRY_TRANSPORT = 0;
    private static final int ENTRY_DEVICE = 8;
    private static final int MAX_LANES = 64;

    private static final int EP_PARAMS_BYTES = 104;
    private static final long UCP_EP_PARAM_FIELD_ERR_HANDLER = 4;
    private static final int EP_PARAMS_ERR_CALLBACK = 24;
    private static final int EP_PARAMS_ERR_ARGUMENT = 32;

    private static final MethodHandle TAG_SEND = function("ucp_tag_send_nbx");
    private static final MethodHandle TAG_RECEIVE = function("ucp_tag_recv_nbx");
    private static final MethodHandle REQUEST_FREE = function("ucp_request_free");
    private static final MethodHandle REQUEST_CANCEL = function("ucp_request_cancel");
    private static final MethodHandle WORKER_ARM = function("ucp_worker_arm");
    private static final MethodHandle EP_QUERY = function("ucp_ep_query");
    private static final MethodHandle EP_MODIFY = function("ucp_ep_modify_nb");
    private static final MethodHandle STATUS_STRING = function("ucs_status_string");
    private static final MethodHandle SET_GLOBAL_OPTION = function("ucs_global_opts_set_value");
    private static final MethodHandle REMOVE_HANDLER = function("ucs_async_remove_handler");

    private Ucp() {}

    /** Returns 0 if the send completed at once, and otherwise an error or a request. */
    static long send(long endpoint, long address, long bytes, long tag, long parameters) {
        return call(TAG_SEND, endpoint, address, bytes, tag, parameters, 0);
    }

    static long receive(long worker, long address, long capacity, long tag, long parameters) {
        return call(TAG_RECEIVE, worker, address, capacity, tag, /* tag mask */ -1, parameters);
    }

    static boolean isError(long requestOrStatus) {
        return requestOrStatus < 0 && requestOrStatus >= UCS_ERR_LAST;
    }

    static void free(long request) {
        call(REQUEST_FREE, request, 0, 0);
    }

    static void cancel(long worker, long request) {
        call(REQUEST_CANCEL, worker, request, 0);
    }

    /** Whether the worker's descriptor will now signal the next event; if not, there is work to do first. */
    static boolean arm(long worker) {
        return (byte) call(WORKER_ARM, worker, 0, 0) == UCS_OK;
    }

    /** Replaces JUCX's error handler, which would crash when UCX calls it from inside one of our sends. */
    static void setErrorHandler(long endpoint, long callback, long argument) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment parameters = arena.allocate(EP_PARAMS_BYTES, Long.BYTES);
            parameters.set(JAVA_LONG, FIELD_MASK, UCP_EP_PARAM_FIELD_ERR_HANDLER);
            parameters.set(JAVA_LONG, EP_PARAMS_ERR_CALLBACK, callback);
            parameters.set(JAVA_LONG, EP_PARAMS_ERR_ARGUMENT, argument);
            call(EP_MODIFY, endpoint, parameters.address(), 0);
        }
    }

    /** A C function that calls a method of the receiver, for as long as the arena lives. */
    static long callback(Object receiver, String method, FunctionDescriptor signature, Arena arena) {
        try {
            MethodHandle target = MethodHandles.lookup().bind(receiver, method, signature.toMethodType());
            return Linker.nativeLinker().upcallStub(target, signature, arena).address();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns once UCX's own thread has left the descriptor's handler, if it has one. */
    static void removeEventHandler(int descriptor) {
        call(REMOVE_HANDLER, descriptor, /* wait */ 1, 0);
    }

    static String describe(int status) {
        return Native.MEMORY.getString(call(STATUS_STRING, status, 0, 0));
    }

    static void setLogLevel(String level) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom("LOG_LEVEL").address();
            call(SET_GLOBAL_OPTION, name, arena.allocateFrom(level).address(), 0);
        }
    }

    static List<Lane> lanes(long endpoint, int peer) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment entries = arena.allocate(MAX_LANES * ENTRY_BYTES, Long.BYTES);
            MemorySegment query = arena.allocate(EP_ATTR_BYTES, Long.BYTES);
            query.set(JAVA_LONG, FIELD_MASK, UCP_EP_ATTR_FIELD_TRANSPORTS);
            query.set(JAVA_LONG, EP_ATTR_ENTRIES, entries.address());
            query.set(JAVA_INT, EP_ATTR_ENTRY_COUNT, MAX_LANES);
            query.set(JAVA_LONG, EP_ATTR_ENTRY_BYTES, ENTRY_BYTES);
            if ((byte) call(EP_QUERY, endpoint, query.address(), 0) != UCS_OK) {
                return List.of();
            }
            // The first entry is the connection manager's, which carries no data.
            return IntStream.range(1, query.get(JAVA_INT, EP_ATTR_ENTRY_COUNT))
                    .mapToObj(index -> lane(peer, entries.asSlice((long) index * ENTRY_BYTES)))
                    .distinct()
                    .toList();
        }
    }

    private static Lane lane(int peer, MemorySegment entry) {
        String transport = Native.MEMORY.getString(entry.get(JAVA_LONG, ENTRY_TRANSPORT));
        String device = Native.MEMORY.getString(entry.get(JAVA_LONG, ENTRY_DEVICE));
        return new Lane(peer, transport, device, transport.matches("(rc|dc|ud)_.*|srd"));
    }

    private static MethodHandle function(String name) {
        return Native.function(UcxLibrary.symbols(), name);
    }
}
