package io.commjob.engine.channel;

import io.commjob.channel.CallLog;
import io.commjob.channel.Fields;
import io.commjob.channel.SessionLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.function.Consumer;

/** Reads what a client has added to its {@link CallLog}, while the client goes on writing. */
public final class CallLogReader {
    /** The client may be overwriting the older half. */
    private static final int MAX_ENTRIES = CallLog.ENTRIES / 2;

    private static final int WORDS_PER_KIND = CallLog.TOTALS_BYTES / Long.BYTES;

    /** Takes how much one kind's totals have grown, in the layout of the log. */
    public interface TotalsListener {
        void onTotals(int kind, Fields growth);
    }

    private final MemorySegment file;
    private final Fields entry = new Fields(CallLog.ENTRY_BYTES);
    private final Fields growth = new Fields(CallLog.TOTALS_BYTES);
    private final long[] totals = new long[CallLog.KINDS * WORDS_PER_KIND];
    private long entriesRead;
    private long totalsReadAt;

    CallLogReader(MemorySegment file) {
        this.file = file;
    }

    /** Passes on the new entries, the oldest first. It skips those that have been overwritten. */
    public void readEntries(Consumer<Fields> listener) {
        long written = written();
        long count = Math.clamp(written - entriesRead, 0, MAX_ENTRIES);
        entriesRead = written;
        for (long number = written - count; number != written; number++) {
            entry.load(file, CallLog.entryAt(number));
            VarHandle.acquireFence();
            if (written() - number < CallLog.ENTRIES) {
                listener.accept(entry);
            }
        }
    }

    public void readTotals(TotalsListener listener) {
        long written = written();
        for (int kind = 0; kind < CallLog.KINDS && written != totalsReadAt; kind++) {
            growth.load(file, CallLog.TOTALS_AT + (long) kind * CallLog.TOTALS_BYTES);
            for (int word = 0; word < WORDS_PER_KIND; word++) {
                int index = kind * WORDS_PER_KIND + word;
                // A counter must never fall, whatever the client writes.
                long total = Math.max(totals[index], growth.getLong(word * Long.BYTES));
                growth.setLong(word * Long.BYTES, total - totals[index]);
                totals[index] = total;
            }
            listener.onTotals(kind, growth);
        }
        totalsReadAt = written;
    }

    private long written() {
        return SessionLayout.readLong(file, CallLog.WRITTEN_AT);
    }
}
