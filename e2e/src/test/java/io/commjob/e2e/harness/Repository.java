package io.commjob.e2e.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where the sources and the built product are. */
public final class Repository {
    public static final Path ROOT = Path.of(System.getProperty("commjob.repository", ".."))
            .toAbsolutePath()
            .normalize();
    public static final Path DIST = ROOT.resolve("dist");
    public static final String VERSION = System.getProperty("commjob.version", "unknown");

    private Repository() {}

    public static String read(String relativePath) {
        try {
            return Files.readString(ROOT.resolve(relativePath));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
