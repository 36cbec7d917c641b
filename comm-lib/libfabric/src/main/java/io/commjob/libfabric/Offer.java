package io.commjob.libfabric;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a provider offers for reliable tagged messages: a view of its {@code fi_info}. */
record Offer(long info) implements AutoCloseable {
    private static final long API_VERSION = (2 << 16) | 6;
    private static final long TAGGED_SEND_AND_RECEIVE = 0x8 | 0x800 | 0x400;
    private static final long ADDRESS_IS_SOURCE = 1L << 57;
    private static final long MAY_USE_CONTEXT = (1L << 59) | (1L << 52);
    private static final int RELIABLE_DATAGRAM = 3;
    private static final int ONE_THREAD_PER_DOMAIN = 3;
    private static final int MANUAL_PROGRESS = 2;
    private static final int GUARD_QUEUES_FROM_OVERRUN = 2;
    private static final int ADDRESS_TABLE = 2;
    private static final int MR_LOCAL = 0x4;
    private static final int MR_REMOTE_MODES = 0x10 | 0x20 | 0x40; // virtual addresses, allocated, provider's keys

    // fi_info
    private static final int CAPABILITIES = 8;
    private static final int MODE = 16;
    private static final int TRANSMIT = 72;
    private static final int ENDPOINT = 88;
    private static final int DOMAIN = 96;
    private static final int FABRIC = 104;

    // Within the attributes that those point to
    private static final int TRANSMIT_INJECT_SIZE = 40;
    private static final int ENDPOINT_MAX_MESSAGE = 16;
    private static final int ENDPOINT_TAG_FORMAT = 56;
    private static final int DOMAIN_NAME = 8;
    private static final int DOMAIN_THREADING = 16;
    private static final int DOMAIN_PROGRESS = 24;
    private static final int DOMAIN_RESOURCE_MANAGEMENT = 28;
    private static final int DOMAIN_ADDRESS_TYPE = 32;
    private static final int DOMAIN_MR_MODE = 36;
    private static final int FABRIC_PROVIDER = 16;

    /** The provider's best offer at this address, or on any device if none is given. */
    static Optional<Offer> find(String provider, @Nullable InetSocketAddress source) {
        Offer hints = new Offer(Fi.newInfo());
        try (Arena arena = Arena.ofConfined()) {
            hints.askFor(arena.allocateFrom(provider));
            MemorySegment result = arena.allocate(JAVA_LONG);
            long node = 0;
            long service = 0;
            if (source != null) {
                node = arena.allocateFrom(source.getAddress().getHostAddress()).address();
                service = arena.allocateFrom(Integer.toString(source.getPort())).address();
            }
            long flags = source == null ? 0 : ADDRESS_IS_SOURCE;
            if (Fi.getInfo(API_VERSION, node, service, flags, hints.info, result.address()) != 0) {
                return Optional.empty();
            }
            Offer offer = new Offer(result.get(JAVA_LONG, 0));
            if (!offer.matchesEveryBitOfATag()) {
                offer.close();
                return Optional.empty();
            }
            return Optional.of(offer);
        } finally {
            // The name was never libfabric's to free.
            MEMORY.set(JAVA_LONG, hints.fabricAttributes() + FABRIC_PROVIDER, 0);
            hints.close();
        }
    }

    long fabricAttributes() {
        return Fi.pointer(info + FABRIC);
    }

    String provider() {
        return MEMORY.getString(Fi.pointer(fabricAttributes() + FABRIC_PROVIDER));
    }

    String device() {
        return MEMORY.getString(Fi.pointer(Fi.pointer(info + DOMAIN) + DOMAIN_NAME));
    }

    /** Whether every buffer must be registered before it is sent from or received into. */
    boolean needsLocalRegistration() {
        return (MEMORY.get(JAVA_INT, Fi.pointer(info + DOMAIN) + DOMAIN_MR_MODE) & MR_LOCAL) != 0;
    }

    /** The longest message that the provider copies at once, with no completion. */
    long injectBytes() {
        return MEMORY.get(JAVA_LONG, Fi.pointer(info + TRANSMIT) + TRANSMIT_INJECT_SIZE);
    }

    long maxMessageBytes() {
        long unsigned = MEMORY.get(JAVA_LONG, Fi.pointer(info + ENDPOINT) + ENDPOINT_MAX_MESSAGE);
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }

    @Override
    public void close() {
        Fi.freeInfo(info);
    }

    private boolean matchesEveryBitOfATag() {
        return Long.numberOfLeadingZeros(MEMORY.get(JAVA_LONG, Fi.pointer(info + ENDPOINT) + ENDPOINT_TAG_FORMAT)) <= 1;
    }

    /** Asks for no ordering, and names every mode that we honour. */
    private void askFor(MemorySegment provider) {
        long domain = Fi.pointer(info + DOMAIN);
        MEMORY.set(JAVA_LONG, info + CAPABILITIES, TAGGED_SEND_AND_RECEIVE);
        MEMORY.set(JAVA_LONG, info + MODE, MAY_USE_CONTEXT);
        MEMORY.set(JAVA_INT, Fi.pointer(info + ENDPOINT), RELIABLE_DATAGRAM);
        MEMORY.set(JAVA_INT, domain + DOMAIN_THREADING, ONE_THREAD_PER_DOMAIN);
        MEMORY.set(JAVA_INT, domain + DOMAIN_PROGRESS, MANUAL_PROGRESS);
        MEMORY.set(JAVA_INT, domain + DOMAIN_RESOURCE_MANAGEMENT, GUARD_QUEUES_FROM_OVERRUN);
        MEMORY.set(JAVA_INT, domain + DOMAIN_ADDRESS_TYPE, ADDRESS_TABLE);
        MEMORY.set(JAVA_INT, domain + DOMAIN_MR_MODE, MR_LOCAL | MR_REMOTE_MODES);
        MEMORY.set(JAVA_LONG, fabricAttributes() + FABRIC_PROVIDER, provider.address());
    }
}
