package io.commjob.libfabric;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.TransportException;
import io.commjob.libfabric.Fi.Method;
import io.commjob.transport.Operation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A domain's registered memory. If the provider requires it, other memory is registered for each operation. */
final class Registrations implements AutoCloseable {
    // fi_mr_attr, followed here by the one iovec that it points to and by the call's result
    private static final int IOV = 0;
    private static final int IOV_COUNT = 8;
    private static final int ACCESS = 16;
    private static final int REQUESTED_KEY = 32;
    private static final int IOVEC = 112;
    private static final int IOVEC_LENGTH = IOVEC + 8;
    private static final int RESULT = 128;

    // fid_mr
    private static final int DESCRIPTOR = 24;

    private record Region(long start, long end, long handle) {}

    private final MemorySegment request = Arena.ofAuto().allocate(RESULT + Long.BYTES, Long.BYTES);
    private final List<Region> regions = new ArrayList<>();
    private final List<Operation> temporary = new ArrayList<>();
    private final Fi.Bound register;
    private final boolean required;
    private Fi.@Nullable Bound deregister;
    private long nextKey;

    Registrations(long domain, boolean required) {
        this.register = Method.MR_REGATTR.on(domain);
        this.required = required;
        request.set(JAVA_LONG, IOV, request.address() + IOVEC);
        request.set(JAVA_LONG, IOV_COUNT, 1);
        request.set(JAVA_LONG, ACCESS, Fi.FI_SEND | Fi.FI_RECV);
    }

    void add(long start, long bytes) {
        regions.add(new Region(start, start + bytes, open(start, bytes)));
    }

    /** The memory descriptor for the operation's buffer. Call {@link #release} when the operation is over. */
    long descriptor(Operation operation) {
        for (int i = 0; i < regions.size(); i++) {
            Region region = regions.get(i);
            if (operation.address >= region.start && operation.address + operation.bytes <= region.end) {
                return Fi.pointer(region.handle + DESCRIPTOR);
            }
        }
        if (!required) {
            return 0;
        }
        if (operation.request == 0) {
            // An empty buffer cannot be registered but needs a descriptor, so register a dummy.
            operation.request = operation.bytes == 0
                    ? open(request.address(), Long.BYTES)
                    : open(operation.address, operation.bytes);
            temporary.add(operation);
        }
        return Fi.pointer(operation.request + DESCRIPTOR);
    }

    void release(Operation operation) {
        if (operation.request != 0) {
            if (deregister == null) {
                deregister = Method.CLOSE.on(operation.request);
            }
            temporary.remove(operation);
            deregister.callOn(operation.request);
            operation.request = 0;
        }
    }

    @Override
    public void close() {
        temporary.forEach(operation -> Fi.close(operation.request));
        regions.forEach(region -> Fi.close(region.handle));
    }

    private long open(long start, long bytes) {
        request.set(JAVA_LONG, IOVEC, start);
        request.set(JAVA_LONG, IOVEC_LENGTH, bytes);
        request.set(JAVA_LONG, REQUESTED_KEY, nextKey++);
        int status = register.call(request.address(), 0, request.address() + RESULT);
        if (status != 0) {
            throw new TransportException("libfabric cannot register " + bytes
                    + " bytes for RDMA, which most often means that too little memory may be locked ("
                    + Fi.describe(status) + ").");
        }
        return request.get(JAVA_LONG, RESULT);
    }
}
