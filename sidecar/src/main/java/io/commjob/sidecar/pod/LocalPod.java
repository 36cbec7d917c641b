package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.Place;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.Cause;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.rendezvous.JobSecret;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The pod that this sidecar serves, and how it appears in messages. */
public record LocalPod(SidecarSettings settings, PodIdentity identity) {
    public JobSecret secret() {
        return new JobSecret(settings.job(), identity.secret());
    }

    /** This pod in one attempt of a flexible job. */
    LocalPod at(Place place) {
        return new LocalPod(settings.withShape(place.applyTo(settings.shape())), identity);
    }

    /** For the launcher, whose own environment was fixed when the pod was created. */
    void writeVariables(Place place, String masterAddress) throws IOException {
        Map<String, String> variables =
                LauncherConfig.placeVariables(settings.shape(), place.masterPod(), masterAddress);
        variables.put(LauncherConfig.COMPLETION_INDEX, String.valueOf(place.indexInRole()));
        String lines =
                variables.entrySet().stream().map(variable -> variable + "\n").collect(Collectors.joining());
        AtomicFiles.write(settings.directory().placeVariables(), lines.getBytes(UTF_8));
    }

    Message.Join join(int attempt, String address, @Nullable String degraded, @Nullable Cause failure) {
        PodShape shape = settings.shape();
        Message.Peer peer = new Message.Peer(
                identity.name(),
                shape.role(),
                identity.node(),
                identity.address(),
                shape.firstRank(),
                shape.ranks(),
                address);
        return new Message.Join(
                attempt, shape.index(), Message.JobParameters.of(settings), peer, true, degraded, failure);
    }

    String describe() {
        PodShape shape = settings.shape();
        return MessageFormat.pod(identity.name(), identity.node(), shape.firstRank(), shape.ranks());
    }

    /** A fault of this pod. */
    Cause cause(Cause.Kind kind, String message) {
        return Cause.ofPod(kind, message, settings.shape().index(), identity.name());
    }
}
