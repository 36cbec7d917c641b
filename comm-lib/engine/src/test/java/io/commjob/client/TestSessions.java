package io.commjob.client;

import java.nio.file.Path;

/** Opens sessions without an environment, so that one JVM can play many pods. */
public final class TestSessions {
    private TestSessions() {}

    public static Session open(Path directory, int attempt, int rank) {
        return new Session(directory, attempt, rank);
    }
}
