package io.commjob.sidecar.pod;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Optional;

/**
 * The status of the last attempt joined, in a file that survives a restart of the sidecar. A restarted sidecar serves
 * it and stays out of that attempt, or the ranks would be started twice.
 */
record Journal(LocalPod pod) {
    Optional<AttemptStatus> read() {
        try {
            byte[] json = Files.readAllBytes(pod.settings().directory().journal());
            return Optional.of(AttemptStatus.parse(json));
        } catch (NoSuchFileException firstStart) {
            return Optional.empty();
        } catch (IOException | ControlException e) {
            Log.warn("cannot read the journal: " + e);
            return Optional.empty();
        }
    }

    /** Records the attempt as failed, which is true if this process dies before it writes the outcome. */
    void joined(int attempt) {
        Cause death = pod.cause(Cause.Kind.SIDECAR_LOST, "the sidecar of " + pod.describe() + " died");
        write(AttemptStatus.of(pod.settings().job(), attempt, AttemptStatus.State.FAILED, death));
    }

    /** A full volume must not stop the sidecar. The coordinator would refuse a second join anyway. */
    synchronized void write(AttemptStatus status) {
        try {
            AtomicFiles.write(pod.settings().directory().journal(), Json.write(status));
        } catch (IOException e) {
            Log.warn("cannot write the journal: " + e);
        }
    }
}
