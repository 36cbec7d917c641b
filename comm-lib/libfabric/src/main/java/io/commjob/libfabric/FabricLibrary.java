package io.commjob.libfabric;

import io.commjob.engine.system.Libc;
import io.commjob.transport.Libraries;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Loads libfabric with our defaults. The user's variables override them. */
final class FabricLibrary {
    static final Map<String, String> DEFAULTS = Map.of(
            // The engine's thread makes all progress.
            "FI_TCP_DISABLE_AUTO_PROGRESS", "1",
            // We register long-lived memory ourselves. A registration cache would hook the JVM's mmap.
            "FI_MR_CACHE_MONITOR", "disabled",
            // Pods do not share EFA's queues in shared memory.
            "FI_EFA_ENABLE_SHM_TRANSFER", "0",
            // EFA copies messages below 1 MiB, as most slices are, through packets. Read all that need a handshake.
            "FI_EFA_INTER_MIN_READ_MESSAGE_SIZE", "65537",
            // A message in segments can be left half posted. If its peer then dies, rxm frees the connection inside
            // the next send and still uses it (rxm_get_conn).
            "FI_OFI_RXM_SAR_LIMIT", "0",
            // Verbs makes 256 queue entries for each of this many peers, and Soft-RoCE allows 32,767 in all.
            "FI_UNIVERSE_SIZE", "127");

    private static @Nullable SymbolLookup symbols;

    private FabricLibrary() {}

    static synchronized SymbolLookup load() {
        if (symbols == null) {
            DEFAULTS.forEach(Libc::setDefaultEnvironment);
            symbols = Libraries.load("libfabric", "libfabric.so.1");
        }
        return symbols;
    }
}
