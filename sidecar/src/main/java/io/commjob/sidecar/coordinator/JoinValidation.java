package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message.JobParameters;
import io.commjob.control.protocol.Message.Join;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.support.Text;
import java.util.List;
import java.util.Optional;

/** Checks that the joining pods agree on the job's parameters. */
final class JoinValidation {
    private JoinValidation() {}

    /** Why this pod can never take part. */
    static Optional<Cause> checkJoin(JobParameters own, Join join) {
        JobParameters theirs = join.terms();
        return differs("sidecar protocol version", theirs.protocol(), own.protocol())
                .or(() -> differs("number of pods", theirs.pods(), own.pods()))
                .or(() -> differs("world size", theirs.worldSize(), own.worldSize()))
                .or(() -> differs("backend", theirs.backend(), own.backend()))
                .or(() -> differs(SidecarSettings.ALGORITHMS, theirs.algorithms(), own.algorithms()))
                .or(() -> join.index() >= 0 && join.index() < own.pods()
                        ? Optional.empty()
                        : Optional.of("has index " + join.index() + " in a job of " + own.pods() + " pods"))
                .map(problem -> setupFailed(join.index(), join.peer(), problem))
                .or(() -> Optional.ofNullable(join.failure()));
    }

    /** Why these pods' ranks do not count from 0 to the world size. */
    static Optional<Cause> checkRanks(List<Peer> peers, int worldSize) {
        long next = 0;
        for (int index = 0; index < peers.size(); index++) {
            Peer peer = peers.get(index);
            if (peer.firstRank() != next || peer.ranks() < (index == 0 ? 0 : 1)) {
                return Optional.of(setupFailed(index, peer, "starts at rank " + peer.firstRank() + ", not " + next));
            }
            next += peer.ranks();
        }
        return next == worldSize
                ? Optional.empty()
                : Optional.of(setupFailed(
                        peers.size() - 1, peers.getLast(), "ends a world of " + next + " ranks, not " + worldSize));
    }

    private static Optional<String> differs(String what, Object theirs, Object own) {
        return theirs.equals(own)
                ? Optional.empty()
                : Optional.of("has the %s \"%s\" while the first pod has \"%s\"; all pods must agree"
                        .formatted(what, Text.clip(theirs.toString(), 200), Text.clip(own.toString(), 200)));
    }

    private static Cause setupFailed(int index, Peer peer, String problem) {
        return Cause.ofPod(Cause.Kind.SETUP_FAILED, "pod " + peer.name() + " " + problem, index, peer.name());
    }
}
