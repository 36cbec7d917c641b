package io.commjob.libfabric;

import io.commjob.engine.system.Libc;
import io.commjob.transport.Libraries;
import java.lang.foreign.SymbolLookup;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Loads libfabric with our defaults. A variable that the user has set wins over each. */
final class FabricLibrary {
    private static final Map<String, String> DEFAULTS = Map.of(
            // The engine's thread makes all progress.
            "FI_TCP_DISABLE_AUTO_PROGRESS", "1",
            // Long-lived memory is registered outright, so nothing need patch the JVM's mmap to keep a cache true.
            "FI_MR_CACHE_MONITOR", "disabled",
            // EFA's queues in shared memory cannot be slept on, and pods do not share them.
            "FI_EFA_ENABLE_SHM_TRANSFER", "0",
            // Verbs makes 256 queue entries for each of this many peers, and Soft-RoCE allows 32,767 in all.
            "FI_UNIVERSE_SIZE", "127");

    private static @Nullable SymbolLookup symbols;

    private FabricLibrary() {}

    static synchronized void load() {
        if (symbols == null) {
            DEFAULTS.forEach(Libc::setDefaultEnvironment);
            symbols = Libraries.load("libfabric", "libfabric.so.1");
        }
    }

    static synchronized SymbolLookup symbols() {
        return Objects.requireNonNull(symbols, "libfabric is not loaded yet");
    }
}
