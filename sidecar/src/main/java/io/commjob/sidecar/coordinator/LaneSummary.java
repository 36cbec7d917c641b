package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The lanes of all pods, and whether the job runs without the RDMA that it prefers. */
record LaneSummary(
        boolean attached, List<String> lanes, @Nullable String degraded) {
    private static final int MAX_LANES = 32;

    static LaneSummary of(Collection<JoinedPod> pods, boolean wantsRdma) {
        boolean attached = pods.stream().anyMatch(pod -> pod.heartbeat.attached());
        List<String> lanes = pods.stream()
                .flatMap(pod -> pod.heartbeat.lanes().stream())
                .distinct()
                .sorted()
                .limit(MAX_LANES)
                .toList();
        // A job that sends nothing through the transport is not degraded.
        String own = wantsRdma && attached && pods.size() > 1 ? degraded(pods) : null;
        return new LaneSummary(attached, lanes, own != null ? own : firstSentence(pods, Message.Heartbeat::degraded));
    }

    static @Nullable String firstSentence(
            Collection<JoinedPod> pods, Function<Message.Heartbeat, @Nullable String> field) {
        return pods.stream()
                .map(pod -> field.apply(pod.heartbeat))
                .filter(Objects::nonNull)
                .findFirst()
                .map(text -> Text.clip(text, Cause.MAX_MESSAGE_CHARS))
                .orElse(null);
    }

    private static @Nullable String degraded(Collection<JoinedPod> pods) {
        List<JoinedPod> unable =
                pods.stream().filter(pod -> pod.join.degraded() != null).toList();
        if (unable.isEmpty()) {
            return pods.stream()
                    .filter(pod -> !pod.heartbeat.slowLanes().isEmpty())
                    .findFirst()
                    .map(LaneSummary::withoutRdma)
                    .orElse(null);
        }
        JoinedPod first = unable.getFirst();
        String others = unable.size() == 1 ? "" : " and " + (unable.size() - 1) + " more";
        return Text.clip(
                first.peer().describe() + others + " fell back to TCP: " + first.join.degraded(),
                Cause.MAX_MESSAGE_CHARS);
    }

    static String withoutRdma(JoinedPod pod) {
        return pod.peer().describe() + " has RDMA but reaches a peer only over "
                + MessageFormat.list(pod.heartbeat.slowLanes());
    }
}
