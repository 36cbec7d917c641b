package io.commjob.cli.inspect;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.commjob.control.status.JobReport;
import io.commjob.control.status.JobReport.Call;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Writes Chrome's JSON trace format, with a process for each rank. */
final class TraceFile {
    /** Fields may be added under this name. Any other change needs a new one. */
    private static final String FORMAT = "commjob.io/trace/v1";

    private final JsonGenerator json;
    private int lastThread;

    private TraceFile(JsonGenerator json) {
        this.json = json;
    }

    static void write(JobReport report, OutputStream out) throws IOException {
        try (JsonGenerator json = new JsonFactory().createGenerator(out)) {
            TraceFile file = new TraceFile(json);
            json.writeStartObject();
            json.writeObjectFieldStart("otherData");
            json.writeStringField("format", FORMAT);
            json.writeStringField("job", report.jobName());
            json.writeNumberField("attempt", report.status().attempt());
            json.writeEndObject();
            json.writeArrayFieldStart("traceEvents");
            for (Pod pod : report.pods()) {
                for (Rank rank : pod.ranks()) {
                    file.writeRank(pod, rank);
                }
            }
            json.writeEndArray();
            json.writeEndObject();
        }
    }

    /** Events on one thread must nest, so overlapping async calls are spread over several threads. */
    private void writeRank(Pod pod, Rank rank) throws IOException {
        int process = rank.rank() + 1; // 0 is the kernel's idle process to Perfetto
        int firstThread = lastThread + 1;
        start("process_name", "M", process, firstThread);
        json.writeObjectFieldStart("args");
        json.writeStringField("name", "rank " + rank.rank() + " (" + pod.name() + ", " + pod.node() + ")");
        end();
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
            writeCall(call, process, firstThread + track);
        }
        lastThread += Math.max(1, busyUntil.size());
    }

    /** The event is named after the operation only, because Perfetto colours events by name. */
    private void writeCall(Call call, int process, int thread) throws IOException {
        start(call.name().replaceFirst(" .*", ""), "X", process, thread);
        json.writeNumberField("ts", call.startMicros());
        json.writeNumberField("dur", call.micros());
        json.writeObjectFieldStart("args");
        json.writeStringField("call", call.name());
        json.writeNumberField("bytes", call.bytes());
        json.writeStringField("outcome", call.outcome());
        end();
    }

    private void start(String name, String phase, int process, int thread) throws IOException {
        json.writeStartObject();
        json.writeStringField("name", name);
        json.writeStringField("ph", phase);
        json.writeNumberField("pid", process);
        json.writeNumberField("tid", 1_000_000 + thread); // distinct from every pid
    }

    private void end() throws IOException {
        json.writeEndObject();
        json.writeEndObject();
    }
}
