package io.commjob.sidecar.pod;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What a sidecar leaves for its own successor: the status to serve for the last attempt that it joined. That attempt
 * is never joined again, or its ranks would be started twice.
 */
record Journal(Path file) {
    Optional<AttemptStatus> read() {
        try {
            return Optional.of(AttemptStatus.parse(Files.readAllBytes(file)));
        } catch (NoSuchFileException firstStart) {
            return Optional.empty();
        } catch (IOException | ControlException e) {
            Log.warn("cannot read " + file + ": " + e.getMessage());
            return Optional.empty();
        }
    }

    /** A full volume must not take the sidecar down; the coordinator would refuse a second join anyway. */
    void write(AttemptStatus status) {
        try {
            synchronized (Journal.class) {
                AtomicFiles.write(file, Json.write(status));
            }
        } catch (IOException e) {
            Log.warn("cannot write " + file + ": " + e.getMessage());
        }
    }
}
