package io.commjob.engine.channel;

import io.commjob.engine.memory.SharedFile;
import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** The named pipe through which ranks wake the event loop. The loop sleeps on it, so no other thread has to wake. */
public final class DoorbellPipe implements AutoCloseable {
    /** Each session rings at most once for each sleep. */
    private static final int MAX_RINGS = 1024;

    public final int descriptor;

    private final MemorySegment rings = Arena.ofAuto().allocate(MAX_RINGS);

    DoorbellPipe(Path path) throws IOException {
        descriptor = Libc.openNewFifo(path);
        try {
            SharedFile.openToAll(path);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    public void clear() {
        Libc.read(descriptor, rings.address(), MAX_RINGS);
    }

    @Override
    public void close() {
        Libc.close(descriptor);
    }
}
