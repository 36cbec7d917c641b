package io.commjob.libfabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.TransportException;
import io.commjob.libfabric.Fi.Method;
import io.commjob.transport.Poller;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/** One provider's reliable-datagram endpoint, with its fabric, domain, address vector and queues. */
final class Endpoint implements AutoCloseable {
    private static final int MAX_NAME_BYTES = 256;
    private static final int FI_GETWAIT = 5;
    private static final int FI_ENABLE = 6;
    private static final int ATTRIBUTE_BYTES = 48;
    private static final int AV_ATTR_TYPE = 0;
    private static final int CQ_ATTR_FORMAT = 16;
    private static final int CQ_ATTR_WAIT_OBJECT = 20;
    private static final int FI_CQ_FORMAT_MSG = 2;
    private static final int FI_WAIT_NONE = 0;
    private static final int FI_WAIT_FD = 3;

    final String provider;
    final String device;
    final long maxMessageBytes;
    final long handle;
    final long queue;
    final EventQueue events;
    final Registrations registrations;
    final byte[] name;

    /** What to sleep on, or {@link Poller#NO_DESCRIPTOR} if the provider can only be polled. */
    final int descriptor;

    /** Undoes each step of construction, the last step first. */
    private final ArrayDeque<Runnable> teardown = new ArrayDeque<>();

    private final String purpose;
    private final MemorySegment result = Arena.ofAuto().allocate(JAVA_LONG);
    private final Fi.Bound tryWait;
    private final long addresses;

    /** Takes ownership of the info. Errors read "libfabric cannot " and then the purpose. */
    Endpoint(ProviderInfo info, String purpose, boolean polled) {
        this.purpose = purpose;
        teardown.push(info::close);
        provider = info.provider();
        device = info.device();
        maxMessageBytes = info.maxMessageBytes();
        try (Arena arena = Arena.ofConfined()) {
            long fabric =
                    opened(Fi.exported("fi_fabric", info.fabricAttributes()).call(result.address(), 0, 0));
            tryWait = Method.TRYWAIT.on(fabric);
            MemorySegment defaults = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES);
            events = new EventQueue(opened(Method.EQ_OPEN.on(fabric).call(defaults.address(), result.address(), 0)));
            long domain = opened(Method.DOMAIN.on(fabric).call(info.info(), result.address(), 0));
            registrations = new Registrations(domain, info.needsLocalRegistration());
            teardown.push(registrations::close);

            MemorySegment table = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES);
            table.set(JAVA_INT, AV_ATTR_TYPE, Fi.FI_AV_TABLE);
            addresses = opened(Method.AV_OPEN.on(domain).call(table.address(), result.address(), 0));
            boolean sleeps = !polled && openQueue(domain, FI_WAIT_FD, arena) == 0;
            queue = opened(sleeps ? 0 : openQueue(domain, FI_WAIT_NONE, arena));

            handle = opened(Method.ENDPOINT.on(domain).call(info.info(), result.address(), 0));
            check(Method.BIND.on(handle).call(addresses, 0, 0));
            check(Method.BIND.on(handle).call(events.handle, 0, 0));
            check(Method.BIND.on(handle).call(queue, Fi.FI_SEND | Fi.FI_RECV, 0));
            check(Method.CONTROL.on(handle).call(FI_ENABLE, 0, 0));

            descriptor = sleeps && Method.CONTROL.on(queue).call(FI_GETWAIT, result.address(), 0) == 0
                    ? result.get(JAVA_INT, 0)
                    : Poller.NO_DESCRIPTOR;
            MemorySegment nameBuffer = arena.allocate(MAX_NAME_BYTES, Long.BYTES);
            result.set(JAVA_LONG, 0, MAX_NAME_BYTES);
            check(Method.GETNAME.on(handle).call(nameBuffer.address(), result.address(), 0));
            name = nameBuffer.asSlice(0, result.get(JAVA_LONG, 0)).toArray(JAVA_BYTE);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Adds a peer to the address vector, and returns its {@code fi_addr_t}. It makes no connection. */
    long insertAddress(int peer, byte[] peerName) {
        try (Arena arena = Arena.ofConfined()) {
            long copy = arena.allocateFrom(JAVA_BYTE, Ipv6Scopes.localize(peerName, name))
                    .address();
            if (peerName.length != name.length
                    || Method.AV_INSERT.on(addresses).call(copy, 1, result.address(), 0, 0, 0, 0) != 1) {
                throw new TransportException(
                        "libfabric's " + provider + " provider cannot use the address of pod " + peer + ".");
            }
            return result.get(JAVA_LONG, 0);
        }
    }

    /** Whether the descriptor will now signal the next event; if not, there is work to do first. */
    boolean arm() {
        result.set(JAVA_LONG, 0, queue);
        return descriptor == Poller.NO_DESCRIPTOR || tryWait.call(result.address(), 1, 0) != -Fi.FI_EAGAIN;
    }

    @Override
    public void close() {
        while (!teardown.isEmpty()) {
            teardown.pop().run();
        }
    }

    private int openQueue(long domain, int waitObject, Arena arena) {
        MemorySegment attributes = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES);
        attributes.set(JAVA_INT, CQ_ATTR_FORMAT, FI_CQ_FORMAT_MSG);
        attributes.set(JAVA_INT, CQ_ATTR_WAIT_OBJECT, waitObject);
        return Method.CQ_OPEN.on(domain).call(attributes.address(), result.address(), 0);
    }

    /** Returns the object that a call wrote to {@link #result}, and closes it at teardown. */
    private long opened(int status) {
        check(status);
        long object = result.get(JAVA_LONG, 0);
        teardown.push(() -> Fi.close(object));
        return object;
    }

    private void check(int status) {
        if (status != 0) {
            throw new TransportException("libfabric cannot " + purpose + " (" + Fi.describe(status) + ").");
        }
    }
}
