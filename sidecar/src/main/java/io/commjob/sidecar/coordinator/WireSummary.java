package io.commjob.sidecar.coordinator;

import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the pods say of their wires, taken together. */
record WireSummary(
        boolean attached, List<String> lanes, @Nullable String degraded) {
    private static final int MAX_LANES = 32;

    static WireSummary of(Collection<Seat> seats, boolean wantsRdma) {
        boolean attached = seats.stream().anyMatch(seat -> seat.heartbeat.attached());
        List<String> lanes = seats.stream()
                .flatMap(seat -> seat.heartbeat.lanes().stream())
                .distinct()
                .sorted()
                .limit(MAX_LANES)
                .toList();
        // Nothing is claimed of a job that sends nothing through us.
        return new WireSummary(attached, lanes, wantsRdma && attached && seats.size() > 1 ? degraded(seats) : null);
    }

    private static @Nullable String degraded(Collection<Seat> seats) {
        List<Seat> unable =
                seats.stream().filter(seat -> seat.join.degraded() != null).toList();
        if (unable.isEmpty()) {
            return seats.stream()
                    .filter(seat -> !seat.heartbeat.slowLanes().isEmpty())
                    .findFirst()
                    .map(WireSummary::withoutRdma)
                    .orElse(null);
        }
        Seat first = unable.getFirst();
        String others = unable.size() == 1 ? "" : " and " + (unable.size() - 1) + " more";
        return Text.clip(
                first.peer().describe() + others + " fell back to TCP: " + first.join.degraded(),
                Cause.MAX_MESSAGE_CHARS);
    }

    static String withoutRdma(Seat seat) {
        return seat.peer().describe() + " has RDMA but reaches a peer only over "
                + MessageFormat.list(seat.heartbeat.slowLanes());
    }
}
