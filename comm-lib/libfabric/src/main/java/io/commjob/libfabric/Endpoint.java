package io.commjob.libfabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.TransportException;
import io.commjob.libfabric.Fi.Method;
import io.commjob.transport.Sleeper;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;

/** One provider's reliable-datagram endpoint, with the fabric, domain, address table and queue that it needs. */
final class Endpoint implements AutoCloseable {
    private static final int MAX_NAME_BYTES = 256;
    private static final long SENDS_AND_RECEIVES = 0x800 | 0x400;
    private static final int GET_WAIT_OBJECT = 5;
    private static final int ENABLE = 6;
    private static final int ATTRIBUTE_BYTES = 48;
    private static final int ADDRESS_TABLE = 2;
    private static final int QUEUE_FORMAT = 16;
    private static final int QUEUE_WAIT_OBJECT = 20;
    private static final int FORMAT_WITH_LENGTH = 2;
    private static final int WAIT_NONE = 0;
    private static final int WAIT_ON_DESCRIPTOR = 3;

    final String provider;
    final String device;
    final long injectBytes;
    final long maxMessageBytes;
    final long handle;
    final long queue;
    final Registrations registrations;
    final byte[] name;

    /** What to sleep on, or {@link Sleeper#NO_DESCRIPTOR} if the provider can only be polled. */
    final int descriptor;

    /** Undoes each step of construction, the last step first. */
    private final ArrayDeque<Runnable> teardown = new ArrayDeque<>();

    private final String purpose;
    private final MemorySegment word = Arena.ofAuto().allocate(JAVA_LONG);
    private final Fi.Bound tryWait;
    private final long addresses;

    /** Takes over the offer. The purpose completes "libfabric cannot ...". */
    Endpoint(Offer offer, String purpose) {
        this.purpose = purpose;
        teardown.push(offer::close);
        provider = offer.provider();
        device = offer.device();
        injectBytes = offer.injectBytes();
        maxMessageBytes = offer.maxMessageBytes();
        try (Arena arena = Arena.ofConfined()) {
            long fabric = opened(Fi.openFabric(offer.fabricAttributes(), word.address()));
            tryWait = Method.FABRIC_TRY_WAIT.on(fabric);
            long domain = opened(Method.FABRIC_OPEN_DOMAIN.on(fabric).call(offer.info(), word.address(), 0));
            registrations = new Registrations(domain, offer.needsLocalRegistration());
            teardown.push(registrations::close);

            MemorySegment table = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES);
            table.set(JAVA_INT, 0, ADDRESS_TABLE);
            addresses = opened(Method.DOMAIN_OPEN_ADDRESSES.on(domain).call(table.address(), word.address(), 0));
            boolean sleeps = openQueue(domain, WAIT_ON_DESCRIPTOR, arena) == 0;
            queue = opened(sleeps ? 0 : openQueue(domain, WAIT_NONE, arena));

            handle = opened(Method.DOMAIN_OPEN_ENDPOINT.on(domain).call(offer.info(), word.address(), 0));
            check(Method.BIND.on(handle).call(addresses, 0, 0));
            check(Method.BIND.on(handle).call(queue, SENDS_AND_RECEIVES, 0));
            check(Method.CONTROL.on(handle).call(ENABLE, 0, 0));

            descriptor = sleeps && Method.CONTROL.on(queue).call(GET_WAIT_OBJECT, word.address(), 0) == 0
                    ? word.get(JAVA_INT, 0)
                    : Sleeper.NO_DESCRIPTOR;
            MemorySegment nameBuffer = arena.allocate(MAX_NAME_BYTES, Long.BYTES);
            word.set(JAVA_LONG, 0, MAX_NAME_BYTES);
            check(Method.ENDPOINT_NAME.on(handle).call(nameBuffer.address(), word.address(), 0));
            name = nameBuffer.asSlice(0, word.get(JAVA_LONG, 0)).toArray(JAVA_BYTE);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Returns what sends call the endpoint of this name. It makes no connection. */
    long learn(int peer, byte[] peerName) {
        try (Arena arena = Arena.ofConfined()) {
            long copy = arena.allocateFrom(JAVA_BYTE, peerName).address();
            if (peerName.length != name.length
                    || Method.ADDRESSES_INSERT.on(addresses).call(copy, 1, word.address(), 0, 0, 0, 0) != 1) {
                throw new TransportException(
                        "libfabric's " + provider + " provider cannot use the address of pod " + peer + ".");
            }
            return word.get(JAVA_LONG, 0);
        }
    }

    /** Whether the descriptor will now signal the next event; if not, there is work to do first. */
    boolean arm() {
        word.set(JAVA_LONG, 0, queue);
        return descriptor == Sleeper.NO_DESCRIPTOR || tryWait.call(word.address(), 1, 0) != Fi.AGAIN;
    }

    @Override
    public void close() {
        while (!teardown.isEmpty()) {
            teardown.pop().run();
        }
    }

    private int openQueue(long domain, int waitObject, Arena arena) {
        MemorySegment attributes = arena.allocate(ATTRIBUTE_BYTES, Long.BYTES);
        attributes.set(JAVA_INT, QUEUE_FORMAT, FORMAT_WITH_LENGTH);
        attributes.set(JAVA_INT, QUEUE_WAIT_OBJECT, waitObject);
        return Method.DOMAIN_OPEN_QUEUE.on(domain).call(attributes.address(), word.address(), 0);
    }

    /** Takes the object that a call has left in {@link #word}. */
    private long opened(int status) {
        check(status);
        long object = word.get(JAVA_LONG, 0);
        teardown.push(() -> Fi.close(object));
        return object;
    }

    private void check(int status) {
        if (status != 0) {
            throw new TransportException("libfabric cannot " + purpose + " (" + Fi.describe(status) + ").");
        }
    }
}
