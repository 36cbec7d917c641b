package io.commjob.transport;

import io.commjob.engine.api.TransportException;
import io.commjob.engine.system.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Finds and loads the transports' native libraries. */
public final class Libraries {
    private Libraries() {}

    /** The folder of native libraries that ship with the product, if this is an installed copy. */
    public static Optional<Path> shippedFolder() {
        return Optional.ofNullable(System.getenv("COMMJOB_HOME"))
                .filter(home -> !home.isEmpty())
                .map(home -> Path.of(home, "ucx").toAbsolutePath());
    }

    /** Loads a shipped library, never to unload it. Outside an installed copy, the system's loader finds it. */
    public static SymbolLookup load(String product, String file) {
        Optional<Path> path = shippedFolder().map(folder -> folder.resolve(file));
        if (path.isPresent() && !Files.exists(path.get())) {
            throw new TransportException(product + " cannot be loaded: " + path.get() + " does not exist.");
        }
        String name = path.map(Path::toString).orElse(file);
        Libc.tryLoad(name).ifPresent(problem -> {
            throw new TransportException(product + " cannot be loaded: " + problem + ".");
        });
        return SymbolLookup.libraryLookup(name, Arena.global());
    }
}
