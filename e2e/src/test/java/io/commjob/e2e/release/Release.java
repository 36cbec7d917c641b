package io.commjob.e2e.release;

import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;
import java.util.List;

/** A row of {@code e2e/releases/list.txt}. */
record Release(String version, String commit) {
    static final String FOLDER = "e2e/releases";
    static final Path PROGRAMS = Repository.ROOT.resolve(FOLDER).resolve("programs");

    /** Oldest first. */
    static List<Release> all() {
        return Repository.read(FOLDER + "/list.txt")
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.split(" ", 2))
                .map(words -> new Release(words[0], words[1]))
                .toList();
    }

    /** What {@code make releases} built. It has {@code dist/} and {@code helm/}, as the repository does. */
    Path home() {
        return Tools.folder("releases").resolve(commit);
    }

    /** A file that was saved when this was released. */
    String read(String name) {
        return Repository.read(FOLDER + "/" + version + "/" + name);
    }

    @Override
    public String toString() {
        return "release " + version;
    }
}
