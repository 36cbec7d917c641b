package io.commjob.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A file, pipe or terminal that several writers share. Their lines never mix. */
final class SharedOutput {
    private static final Duration MAX_PAUSE = Duration.ofSeconds(5);

    /** How a piece of output ends. */
    enum Ending {
        LINE,
        /** A progress bar, which is ended as soon as another writer has something to say. */
        REDRAW,
        /** A line too long to keep in memory. Other writers wait for its end, unless its writer pauses. */
        UNFINISHED
    }

    private @Nullable Thread writer;
    private Ending ending = Ending.LINE;
    private long writtenNs;

    /** Each thread is one writer. */
    synchronized void write(OutputStream sink, byte[] bytes, Ending next) throws IOException, InterruptedException {
        Thread self = Thread.currentThread();
        while (ending == Ending.UNFINISHED && !self.equals(writer) && pauseLeftNs() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, pauseLeftNs());
        }
        boolean interrupts = ending != Ending.LINE && !self.equals(writer);
        writer = self;
        ending = next;
        notifyAll();
        if (interrupts) {
            sink.write('\n');
        }
        sink.write(bytes);
        writtenNs = System.nanoTime();
    }

    private long pauseLeftNs() {
        return writtenNs + MAX_PAUSE.toNanos() - System.nanoTime();
    }
}
