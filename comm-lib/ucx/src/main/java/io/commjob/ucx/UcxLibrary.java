package io.commjob.ucx;

import io.commjob.engine.api.TransportException;
import io.commjob.engine.system.Libc;
import io.commjob.transport.Libraries;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.NativeLibs;

/** Loads UCX and then JUCX, which would otherwise hide a failure to find UCX. */
final class UcxLibrary {
    private static @Nullable SymbolLookup symbols;

    private UcxLibrary() {}

    /** UCX picks its modules once in a process, so the first call decides whether it can ever open an RDMA device. */
    static synchronized void load(boolean rdma) {
        if (symbols != null) {
            return;
        }
        if (!System.getProperty("os.arch").equals("amd64")) {
            throw new TransportException(
                    "UCX cannot be loaded: JUCX needs amd64, and this is " + System.getProperty("os.arch") + ".");
        }
        UcxSettings.forProcess(rdma).forEach((name, value) -> Libc.setDefaultEnvironment("UCX_" + name, value));
        SymbolLookup ucp = Libraries.load("UCX", "libucp.so.0");
        try {
            Libraries.shippedFolder().ifPresent(UcxLibrary::loadShippedJucx);
            NativeLibs.load();
        } catch (UnsatisfiedLinkError e) {
            throw new TransportException("UCX cannot be loaded: " + e.getMessage() + ".", e);
        }
        symbols = ucp;
    }

    static synchronized SymbolLookup symbols() {
        return Objects.requireNonNull(symbols, "UCX is not loaded yet");
    }

    /** An installed copy keeps JUCX's library outside its jar, because a pod may have nowhere to unpack it. */
    private static void loadShippedJucx(Path folder) {
        if (Files.exists(folder.resolve("libstdc++.so.6"))) {
            Libraries.load("UCX", "libstdc++.so.6");
        }
        if (NativeLibs.class.getResource("/libjucx_amd64.so") == null) {
            System.load(folder.resolve("libjucx_amd64.so").toString());
        }
    }
}
