package io.commjob.client.internal;

import io.commjob.channel.CallLog;
import io.commjob.channel.Fields;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;

/** Records the calls that were finished without the sidecar, for its traces and metrics; see {@link CallLog}. */
final class CallLogWriter {
    private final MemorySegment file;
    private final Fields entry = new Fields(CallLog.ENTRY_BYTES);
    private long written;

    CallLogWriter(MemorySegment file) {
        this.file = file;
    }

    synchronized void add(Call call, long finishedBefore, long startNs, long endNs) {
        int kind = call.descriptor.getByte(Submission.KIND_AT);
        long bytes = Math.max(call.input.memory.byteSize(), call.output.memory.byteSize());
        long totalsAt = CallLog.TOTALS_AT + (long) kind * CallLog.TOTALS_BYTES;
        addTo(totalsAt + CallLog.TOTAL_BYTES_AT, bytes);
        addTo(totalsAt + CallLog.TOTAL_NS_AT, endNs - startNs);
        addTo(totalsAt + CallLog.BUCKETS_AT + (long) CallLog.bucketOf(endNs - startNs) * Long.BYTES, 1);

        entry.setInt(CallLog.COMMUNICATOR_AT, call.descriptor.getInt(Submission.COMMUNICATOR_AT));
        entry.setInt(CallLog.KIND_AT, kind);
        entry.setLong(CallLog.BYTES_AT, bytes);
        entry.setLong(CallLog.FINISHED_BEFORE_AT, finishedBefore);
        entry.setLong(CallLog.START_NS_AT, startNs);
        entry.setLong(CallLog.END_NS_AT, endNs);
        entry.store(file, CallLog.entryAt(written), 0);
        SessionLayout.publishLong(file, CallLog.WRITTEN_AT, ++written);
    }

    private void addTo(long at, long amount) {
        SessionLayout.publishLong(file, at, SessionLayout.readLong(file, at) + amount);
    }
}
