package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.status.JobReport;
import io.commjob.sidecar.support.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Asks every pod what its ranks are doing, and collects the answers that come in time. */
final class Survey {
    static final Duration DEADLINE = Duration.ofSeconds(2);

    /** The answers by pod, and the names of the pods that gave none. */
    record Result(List<JobReport.Pod> pods, List<String> silent) {}

    private record Round(
            List<Seat> asked,
            long expected,
            Map<Integer, JobReport.Pod> answers,
            Consumer<Result> reader,
            Loop.Timer deadline) {}

    private final Loop loop;
    private final Map<Long, Round> rounds = new HashMap<>();
    private long lastId;

    Survey(Loop loop) {
        this.loop = loop;
    }

    void ask(Collection<Seat> seats, int recentCalls, Consumer<Result> reader) {
        long id = ++lastId;
        long expected = seats.stream().filter(seat -> !seat.lost).count();
        Loop.Timer deadline = loop.after(expected == 0 ? Duration.ZERO : DEADLINE, () -> finish(id));
        rounds.put(id, new Round(List.copyOf(seats), expected, new TreeMap<>(), reader, deadline));
        byte[] ask = MessageCodec.encode(new Message.ReportRequest(id, recentCalls));
        seats.forEach(seat -> seat.connection.send(ask));
    }

    void answered(Seat seat, Message.ReportReply answer) {
        Round round = rounds.get(answer.id());
        if (round != null) {
            round.answers().put(seat.index(), answer.pod());
            if (round.answers().size() >= round.expected()) {
                finish(answer.id());
            }
        }
    }

    private void finish(long id) {
        Round round = rounds.remove(id);
        if (round != null) {
            round.deadline().cancel();
            List<String> silent = round.asked().stream()
                    .filter(seat -> !round.answers().containsKey(seat.index()))
                    .map(seat -> seat.peer().name())
                    .toList();
            round.reader().accept(new Result(new ArrayList<>(round.answers().values()), silent));
        }
    }
}
