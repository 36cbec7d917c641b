package io.commjob.cli.inspect;

import io.commjob.control.status.JobReport;
import io.commjob.control.status.JobReport.Call;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import io.commjob.control.support.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Builds a file in Chrome's JSON trace format, with a process for each rank. */
final class TraceFile {
    /** Fields may be added under this name. Any other change needs a new one. */
    private static final String FORMAT = "commjob.io/trace/v1";

    /** Thread ids start here, to be distinct from every process id. */
    private static final int FIRST_THREAD = 1_000_001;

    // These records are the file's JSON objects, so their components have the format's names.
    private record Trace(OtherData otherData, List<Record> traceEvents) {}

    private record OtherData(String format, String job, int attempt) {}

    private record MetadataEvent(String name, String ph, int pid, int tid, Map<String, String> args) {}

    private record CompleteEvent(String name, String ph, int pid, int tid, long ts, long dur, CallArgs args) {}

    private record CallArgs(String call, long bytes, String outcome) {}

    private final List<Record> events = new ArrayList<>();
    private int nextThread = FIRST_THREAD;

    private TraceFile() {}

    static byte[] of(JobReport report) {
        TraceFile file = new TraceFile();
        report.pods().forEach(pod -> pod.ranks().forEach(rank -> file.addRank(pod, rank)));
        OtherData job = new OtherData(FORMAT, report.jobName(), report.status().attempt());
        return Json.write(new Trace(job, file.events));
    }

    /** Events on one thread must nest, so overlapping async calls are spread over several threads. */
    private void addRank(Pod pod, Rank rank) {
        int process = rank.rank() + 1; // 0 is the kernel's idle process to Perfetto
        String title = "rank " + rank.rank() + " (" + pod.name() + ", " + pod.node() + ")";
        events.add(new MetadataEvent("process_name", "M", process, nextThread, Map.of("name", title)));
        List<Long> busyUntil = new ArrayList<>();
        for (Call call : rank.recentCalls().stream()
                .sorted(Comparator.comparingLong(Call::startMicros))
                .toList()) {
            int track = 0;
            while (track < busyUntil.size() && busyUntil.get(track) > call.startMicros()) {
                track++;
            }
            if (track == busyUntil.size()) {
                busyUntil.add(0L);
            }
            busyUntil.set(track, call.startMicros() + call.micros());
            events.add(event(call, process, nextThread + track));
        }
        nextThread += Math.max(1, busyUntil.size());
    }

    /** The event is named after the operation only, because Perfetto colours events by name. */
    private static CompleteEvent event(Call call, int process, int thread) {
        String operation = call.name().replaceFirst(" .*", "");
        CallArgs args = new CallArgs(call.name(), call.bytes(), call.outcome());
        return new CompleteEvent(operation, "X", process, thread, call.startMicros(), call.micros(), args);
    }
}
