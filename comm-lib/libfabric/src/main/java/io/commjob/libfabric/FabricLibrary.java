package io.commjob.libfabric;

import io.commjob.engine.system.Libc;
import io.commjob.transport.Libraries;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Loads libfabric with our defaults. The user's variables override them. */
final class FabricLibrary {
    private static final Map<String, String> DEFAULTS = Map.of(
            // The engine's thread makes all progress.
            "FI_TCP_DISABLE_AUTO_PROGRESS", "1",
            // We register long-lived memory ourselves. A registration cache would hook the JVM's mmap.
            "FI_MR_CACHE_MONITOR", "disabled",
            // EFA's queues in shared memory cannot be slept on, and pods do not share them.
            "FI_EFA_ENABLE_SHM_TRANSFER", "0",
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
