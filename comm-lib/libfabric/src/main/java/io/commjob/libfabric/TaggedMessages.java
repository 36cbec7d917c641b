package io.commjob.libfabric;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.TransportException;
import io.commjob.libfabric.Fi.Method;
import io.commjob.transport.Operation;
import io.commjob.transport.Operations;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjIntConsumer;

/** Posts sends and receives to an endpoint, and reads its completion queue. */
final class TaggedMessages {

    private static final long FI_ADDR_UNSPEC = -1;

    /** Providers may use this much of an operation's context. Its id follows. */
    private static final int CONTEXT_BYTES = 64;

    /** In place of the id, once the operation has been ended without the provider. */
    private static final int ABANDONED = -1;

    // fi_cq_msg_entry, with which fi_cq_err_entry also begins
    private static final int ENTRY_BYTES = 24;
    private static final int ENTRY_CONTEXT = 0;
    private static final int ENTRY_LENGTH = 16;
    private static final int ENTRY_ERROR = 56;
    private static final int ERROR_ENTRY_BYTES = 88;
    private static final int BATCH = 32;

    private final Arena arena = Arena.ofAuto();
    private final MemorySegment entries = arena.allocate(BATCH * ENTRY_BYTES, Long.BYTES);
    private final MemorySegment errorEntry = arena.allocate(ERROR_ENTRY_BYTES, Long.BYTES);
    private final List<MemorySegment> contexts = new ArrayList<>();
    private final Operations operations;
    private final Registrations registrations;
    private final ObjIntConsumer<Operation> listener;
    private final Fi.Bound send;
    private final Fi.Bound receive;
    private final Fi.Bound read;
    private final Fi.Bound readError;

    /** The listener gets each completed operation and its error, which is 0 on success. */
    TaggedMessages(Endpoint endpoint, Operations operations, ObjIntConsumer<Operation> listener) {
        this.operations = operations;
        this.listener = listener;
        registrations = endpoint.registrations;
        send = Method.TSEND.on(endpoint.handle);
        receive = Method.TRECV.on(endpoint.handle);
        read = Method.CQ_READ.on(endpoint.queue);
        readError = Method.CQ_READERR.on(endpoint.queue);
    }

    /** Like {@link #receive}, it returns 0 or a negative error number. */
    int send(long to, Operation operation) {
        long descriptor = registrations.descriptor(operation);
        return send.call(operation.address, operation.bytes, descriptor, to, operation.tag, context(operation), 0);
    }

    int receive(Operation operation) {
        long descriptor = registrations.descriptor(operation);
        long ignoredBits = 0;
        return receive.call(
                operation.address,
                operation.bytes,
                descriptor,
                FI_ADDR_UNSPEC,
                operation.tag,
                ignoredBits,
                context(operation));
    }

    /** Ignores whatever the provider may still report of this operation. Its id gets a new context. */
    void abandon(Operation operation) {
        contexts.set(operation.id, newContext(operation.id)).set(JAVA_INT, CONTEXT_BYTES, ABANDONED);
    }

    /** Drives the provider, and returns how many operations completed. */
    int poll() {
        int count = read.call(entries.address(), BATCH, 0);
        if (count == -Fi.FI_EAVAIL) {
            readError();
            return 1;
        }
        if (count < 0 && count != -Fi.FI_EAGAIN) {
            throw new TransportException("libfabric failed while making progress (" + Fi.describe(count) + ").");
        }
        for (long i = 0; i < count; i++) {
            int id = id(entries.get(JAVA_LONG, i * ENTRY_BYTES + ENTRY_CONTEXT));
            if (id == ABANDONED) {
                continue;
            }
            Operation operation = operations.get(id);
            if (operation.isReceive()) {
                operation.bytes = entries.get(JAVA_LONG, i * ENTRY_BYTES + ENTRY_LENGTH);
            }
            listener.accept(operation, 0);
        }
        return Math.max(0, count);
    }

    private void readError() {
        errorEntry.fill((byte) 0);
        if (readError.call(errorEntry.address(), 0, 0) != 1) {
            return;
        }
        // The provider's own messages have a context that is not ours.
        long context = errorEntry.get(JAVA_LONG, ENTRY_CONTEXT);
        if (contexts.stream().anyMatch(ours -> ours.address() == context)) {
            listener.accept(operations.get(id(context)), errorEntry.get(JAVA_INT, ENTRY_ERROR));
        }
    }

    private long context(Operation operation) {
        while (contexts.size() <= operation.id) {
            contexts.add(newContext(contexts.size()));
        }
        return contexts.get(operation.id).address();
    }

    private MemorySegment newContext(int id) {
        MemorySegment context = arena.allocate(CONTEXT_BYTES + Integer.BYTES, Long.BYTES);
        context.set(JAVA_INT, CONTEXT_BYTES, id);
        return context;
    }

    private static int id(long context) {
        return MEMORY.get(JAVA_INT, context + CONTEXT_BYTES);
    }
}
