package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.status.JobReport;
import io.commjob.sidecar.support.ControlLoop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks every pod what its ranks are doing, and collects the replies that arrive in time. */
final class ReportCollector {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    /** The replies in pod order, and the names of the pods that sent none. Equal stacks are one, and the rarest is first. */
    record Result(
            List<JobReport.Pod> pods, List<String> silent, List<JobReport.Stack> stacks, Optional<String> ncclVerdict) {
        static final Result NONE = new Result(List.of(), List.of(), List.of(), Optional.empty());
    }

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

    void collect(Collection<JoinedPod> pods, int recentCalls, @Nullable Depth depth, Consumer<Result> consumer) {
        byte[] request = MessageCodec.encode(expect(pods, recentCalls, depth, consumer));
        pods.forEach(pod -> pod.connection.send(request));
    }

    /** The same, but the caller sends the request. */
    Message.ReportRequest expect(
            Collection<JoinedPod> pods, int recentCalls, @Nullable Depth depth, Consumer<Result> consumer) {
        long id = ++lastId;
        long expected = pods.stream().filter(pod -> !pod.lost).count();
        rounds.put(id, new Round(List.copyOf(pods), expected, new TreeMap<>(), consumer));
        loop.after(expected == 0 ? Duration.ZERO : TIMEOUT, () -> finish(id));
        return new Message.ReportRequest(id, recentCalls, depth);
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
            Collection<Message.ReportReply> replies = round.replies().values();
            Optional<String> ncclVerdict = replies.stream()
                    .map(Message.ReportReply::ncclVerdict)
                    .filter(Objects::nonNull)
                    .findFirst();
            round.consumer().accept(new Result(GroupWaits.resolve(replies), silent, groupStacks(replies), ncclVerdict));
        }
    }

    private static List<JobReport.Stack> groupStacks(Collection<Message.ReportReply> replies) {
        Map<String, List<Integer>> ranksByStack = new LinkedHashMap<>();
        replies.stream()
                .flatMap(reply -> Objects.requireNonNullElse(reply.stacks(), List.<JobReport.Stack>of()).stream())
                .forEach(stack -> ranksByStack
                        .computeIfAbsent(stack.text(), _ -> new ArrayList<>())
                        .addAll(stack.ranks()));
        return ranksByStack.entrySet().stream()
                .map(entry ->
                        new JobReport.Stack(entry.getValue().stream().sorted().toList(), entry.getKey()))
                .sorted(Comparator.comparingInt(stack -> stack.ranks().size()))
                .toList();
    }
}
