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
record ProviderInfo(long info) implements AutoCloseable {
    private static final long API_VERSION = (2 << 16) | 6;
    private static final long FI_TAGGED = 1 << 3;
    private static final long FI_SOURCE = 1L << 57;
    private static final long CONTEXT_MODES = (1L << 59) | (1L << 52); // FI_CONTEXT, FI_CONTEXT2
    private static final int FI_EP_RDM = 3;
    private static final int FI_THREAD_DOMAIN = 3;
    private static final int FI_PROGRESS_MANUAL = 2;
    private static final int FI_RM_ENABLED = 2;
    private static final int FI_MR_LOCAL = 0x4;
    private static final int MR_REMOTE_MODES = 0x10 | 0x20 | 0x40; // FI_MR_VIRT_ADDR, _ALLOCATED, _PROV_KEY

    // fi_info
    private static final int CAPABILITIES = 8;
    private static final int MODE = 16;
    private static final int ENDPOINT = 88;
    private static final int DOMAIN = 96;
    private static final int FABRIC = 104;

    // fi_ep_attr, fi_domain_attr and fi_fabric_attr
    private static final int ENDPOINT_TYPE = 0;
    private static final int ENDPOINT_MAX_MESSAGE = 16;
    private static final int ENDPOINT_TAG_FORMAT = 56;
    private static final int DOMAIN_NAME = 8;
    private static final int DOMAIN_THREADING = 16;
    private static final int DOMAIN_PROGRESS = 24;
    private static final int DOMAIN_RESOURCE_MANAGEMENT = 28;
    private static final int DOMAIN_ADDRESS_TYPE = 32;
    private static final int DOMAIN_MR_MODE = 36;
    private static final int FABRIC_PROVIDER = 16;

    /** The provider's first match at this address, or on any device if none is given. */
    static Optional<ProviderInfo> find(String provider, @Nullable InetSocketAddress source) {
        ProviderInfo hints = new ProviderInfo(Fi.exported("fi_dupinfo", 0).invoke(0, 0, 0, 0, 0, 0, 0));
        try (Arena arena = Arena.ofConfined()) {
            hints.setHints(arena.allocateFrom(provider));
            MemorySegment result = arena.allocate(JAVA_LONG);
            long node = 0;
            long service = 0;
            if (source != null) {
                node = arena.allocateFrom(Ipv6Scopes.literal(source)).address();
                service = arena.allocateFrom(Integer.toString(source.getPort())).address();
            }
            long flags = source == null ? 0 : FI_SOURCE;
            Fi.Bound getInfo = Fi.exported("fi_getinfo", API_VERSION);
            if (getInfo.call(node, service, flags, hints.info, result.address(), 0, 0) != 0) {
                return Optional.empty();
            }
            ProviderInfo found = new ProviderInfo(result.get(JAVA_LONG, 0));
            if (!found.supports63BitTags()) {
                found.close();
                return Optional.empty();
            }
            return Optional.of(found);
        } finally {
            // The name is in our arena, so fi_freeinfo must not free it.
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
        return (MEMORY.get(JAVA_INT, Fi.pointer(info + DOMAIN) + DOMAIN_MR_MODE) & FI_MR_LOCAL) != 0;
    }

    long maxMessageBytes() {
        long unsigned = MEMORY.get(JAVA_LONG, Fi.pointer(info + ENDPOINT) + ENDPOINT_MAX_MESSAGE);
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }

    @Override
    public void close() {
        Fi.exported("fi_freeinfo", info).call(0, 0, 0);
    }

    private boolean supports63BitTags() {
        return Long.numberOfLeadingZeros(MEMORY.get(JAVA_LONG, Fi.pointer(info + ENDPOINT) + ENDPOINT_TAG_FORMAT)) <= 1;
    }

    /** Asks for no ordering, and lists every mode that we support. */
    private void setHints(MemorySegment provider) {
        long domain = Fi.pointer(info + DOMAIN);
        MEMORY.set(JAVA_LONG, info + CAPABILITIES, FI_TAGGED | Fi.FI_SEND | Fi.FI_RECV);
        MEMORY.set(JAVA_LONG, info + MODE, CONTEXT_MODES);
        MEMORY.set(JAVA_INT, Fi.pointer(info + ENDPOINT) + ENDPOINT_TYPE, FI_EP_RDM);
        MEMORY.set(JAVA_INT, domain + DOMAIN_THREADING, FI_THREAD_DOMAIN);
        MEMORY.set(JAVA_INT, domain + DOMAIN_PROGRESS, FI_PROGRESS_MANUAL);
        MEMORY.set(JAVA_INT, domain + DOMAIN_RESOURCE_MANAGEMENT, FI_RM_ENABLED);
        MEMORY.set(JAVA_INT, domain + DOMAIN_ADDRESS_TYPE, Fi.FI_AV_TABLE);
        MEMORY.set(JAVA_INT, domain + DOMAIN_MR_MODE, FI_MR_LOCAL | MR_REMOTE_MODES);
        MEMORY.set(JAVA_LONG, fabricAttributes() + FABRIC_PROVIDER, provider.address());
    }
}
