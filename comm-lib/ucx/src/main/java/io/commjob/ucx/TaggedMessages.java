package io.commjob.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.system.Native;
import io.commjob.transport.Operation;
import io.commjob.transport.Operations;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Posts sends and receives to a worker, and marks them finished when UCX calls back. */
final class TaggedMessages {
    // ucp_request_param_t
    private static final int PARAMETER_BYTES = 96;
    private static final int ATTRIBUTE_MASK = 0;
    private static final int CALLBACK = 16;
    private static final int USER_DATA = 32;
    private static final int UCP_OP_ATTR_FIELD_CALLBACK = 1 << 1;
    private static final int UCP_OP_ATTR_FIELD_USER_DATA = 1 << 2;
    private static final int UCP_OP_ATTR_FIELD_MEMORY_TYPE = 1 << 6; // left at 0, host memory, to save a look-up
    private static final int UCP_OP_ATTR_FLAG_NO_IMM_CMPL = 1 << 16;

    // ucp_tag_recv_info_t
    private static final int RECEIVED_LENGTH = 8;

    /** One pair for the process. A transport's own would have to be compiled again, after the warm-up and each restart. */
    private static final long SENT = callback("sent", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_BYTE, JAVA_LONG));

    private static final long RECEIVED =
            callback("received", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG));

    /** The open ones. A callback's user data holds an index here, and below it the id of an operation. */
    private static final List<@Nullable TaggedMessages> OPEN = new CopyOnWriteArrayList<>();

    private final int index;
    private final long worker;
    private final Operations operations;
    private final MemorySegment sendParameters;
    private final MemorySegment receiveParameters;

    TaggedMessages(long worker, Operations operations, Arena arena) {
        this.worker = worker;
        this.operations = operations;
        int common = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_MEMORY_TYPE;
        sendParameters = parameters(arena, common, SENT);
        receiveParameters = parameters(arena, common | UCP_OP_ATTR_FLAG_NO_IMM_CMPL, RECEIVED);
        synchronized (OPEN) {
            if (!OPEN.contains(null)) {
                OPEN.add(null);
            }
            index = OPEN.indexOf(null);
            OPEN.set(index, this);
        }
    }

    /** Call it once the worker has been destroyed. */
    void close() {
        OPEN.set(index, null);
    }

    /** Returns true if the send completed at once; the caller must then release the operation. */
    boolean send(long endpoint, Operation send) {
        sendParameters.set(JAVA_LONG, USER_DATA, userData(send));
        long result = Ucp.send(endpoint, send.address, send.bytes, send.tag, sendParameters.address());
        if (result == Ucp.UCS_OK) {
            return true;
        }
        started(send, result);
        return false;
    }

    /** Starts a send whose completion must be called in any case. */
    void sendAndComplete(long endpoint, Operation send) {
        if (send(endpoint, send)) {
            operations.succeed(send);
        }
    }

    void receive(Operation receive) {
        receiveParameters.set(JAVA_LONG, USER_DATA, userData(receive));
        started(receive, Ucp.receive(worker, receive.address, receive.bytes, receive.tag, receiveParameters.address()));
    }

    void cancelReceives() {
        for (Operation operation : operations.unfinished()) {
            if (operation.isReceive()) {
                Ucp.cancel(worker, operation.request);
            }
        }
    }

    private void started(Operation operation, long result) {
        if (Ucp.isError(result)) {
            operations.fail(operation, Ucp.describe((int) result));
        } else {
            operation.request = result;
        }
    }

    private long userData(Operation operation) {
        return (long) index << Integer.SIZE | operation.id;
    }

    private static TaggedMessages ownerOf(long userData) {
        return Objects.requireNonNull(OPEN.get((int) (userData >>> Integer.SIZE)));
    }

    static void sent(long request, byte status, long userData) {
        TaggedMessages owner = ownerOf(userData);
        owner.finish(owner.operations.get((int) userData), request, status);
    }

    static void received(long request, byte status, long info, long userData) {
        TaggedMessages owner = ownerOf(userData);
        Operation receive = owner.operations.get((int) userData);
        if (status == Ucp.UCS_OK) {
            receive.bytes = Native.MEMORY.get(JAVA_LONG, info + RECEIVED_LENGTH);
        }
        owner.finish(receive, request, status);
    }

    private void finish(Operation operation, long request, byte status) {
        Ucp.free(request);
        switch (status) {
            case Ucp.UCS_OK -> operations.succeed(operation);
            case Ucp.UCS_ERR_MESSAGE_TRUNCATED ->
                operations.fail(operation, "the message is longer than its buffer of " + operation.bytes + " bytes");
            default -> operations.fail(operation, Ucp.describe(status));
        }
    }

    private static MemorySegment parameters(Arena arena, int fields, long callback) {
        MemorySegment parameters = arena.allocate(PARAMETER_BYTES, Long.BYTES);
        parameters.set(JAVA_INT, ATTRIBUTE_MASK, fields);
        parameters.set(JAVA_LONG, CALLBACK, callback);
        return parameters;
    }

    private static long callback(String method, FunctionDescriptor signature) {
        try {
            MethodHandle target =
                    MethodHandles.lookup().findStatic(TaggedMessages.class, method, signature.toMethodType());
            return Linker.nativeLinker()
                    .upcallStub(target, signature, Arena.global())
                    .address();
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
