package io.commjob.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.JobReport;
import io.commjob.control.status.JobReport.Call;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import java.util.List;
import org.junit.jupiter.api.Test;

class TraceFileTest {
    @Test
    void givesOverlappingCallsThreadsOfTheirOwn() {
        Rank busy = rank(
                0,
                new Call("send #2", 4, 15, 10, "failed"),
                new Call("scan #1", 8, 10, 10, "ok"),
                new Call("scan #3", 8, 20, 1, "ok"));
        Pod pod = new Pod(0, "p", "n", List.of(), List.of(busy, rank(1)));
        var status = new AttemptStatus(
                1, "uid", 2, 0, AttemptStatus.State.RUNNING, null, true, List.of(), null, null, null, null, null, null);

        byte[] trace = TraceFile.of(new JobReport("j", status, List.of(pod), List.of()));

        assertThat(new String(trace, UTF_8)).isEqualToIgnoringWhitespace("""
                {"otherData": {"format": "commjob.io/trace/v1", "job": "j", "attempt": 2}, "traceEvents": [
                  {"name": "process_name", "ph": "M", "pid": 1, "tid": 1000001, "args": {"name": "rank 0 (p, n)"}},
                  {"name": "scan", "ph": "X", "pid": 1, "tid": 1000001, "ts": 10, "dur": 10,
                   "args": {"call": "scan #1", "bytes": 8, "outcome": "ok"}},
                  {"name": "send", "ph": "X", "pid": 1, "tid": 1000002, "ts": 15, "dur": 10,
                   "args": {"call": "send #2", "bytes": 4, "outcome": "failed"}},
                  {"name": "scan", "ph": "X", "pid": 1, "tid": 1000001, "ts": 20, "dur": 1,
                   "args": {"call": "scan #3", "bytes": 8, "outcome": "ok"}},
                  {"name": "process_name", "ph": "M", "pid": 2, "tid": 1000003, "args": {"name": "rank 1 (p, n)"}}
                ]}
                """);
    }

    private static Rank rank(int rank, Call... calls) {
        return new Rank(rank, true, "", "", false, 0, List.of(), "", 0, List.of(calls), null, null, null);
    }
}
