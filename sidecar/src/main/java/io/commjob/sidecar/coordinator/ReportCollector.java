package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.status.JobReport;
import io.commjob.sidecar.support.ControlLoop;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Asks every pod what its ranks are doing, and collects the replies that arrive in time. */
final class ReportCollector {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** The replies in pod order, and the names of the pods that sent none. */
    record Result(List<JobReport.Pod> pods, List<String> silent) {}

    private record Round(
            List<JoinedPod> asked,
            long expected,
            Map<Integer, Message.ReportReply> replies,
            Consumer<Result> consumer) {}

    private final ControlLoop loop;
    private final Map<Long, Round> rounds = new HashMap<>();
    private long lastId;

    ReportCollector(ControlLoop loop) {
        this.loop = loop;
    }

    void collect(Collection<JoinedPod> pods, int recentCalls, Consumer<Result> consumer) {
        long id = ++lastId;
        long expected = pods.stream().filter(pod -> !pod.lost).count();
        rounds.put(id, new Round(List.copyOf(pods), expected, new TreeMap<>(), consumer));
        loop.after(expected == 0 ? Duration.ZERO : TIMEOUT, () -> finish(id));
        byte[] request = MessageCodec.encode(new Message.ReportRequest(id, recentCalls));
        pods.forEach(pod -> pod.connection.send(request));
    }

    void received(JoinedPod pod, Message.ReportReply reply) {
        Round round = rounds.get(reply.id());
        if (round != null) {
            round.replies().put(pod.index(), reply);
            if (round.replies().size() >= round.expected()) {
                finish(reply.id());
            }
        }
    }

    private void finish(long id) {
        Round round = rounds.remove(id);
        if (round != null) {
            List<String> silent = round.asked().stream()
                    .filter(pod -> !round.replies().containsKey(pod.index()))
                    .map(pod -> pod.peer().name())
                    .toList();
            round.consumer()
                    .accept(new Result(GroupWaits.resolve(round.replies().values()), silent));
        }
    }
}
