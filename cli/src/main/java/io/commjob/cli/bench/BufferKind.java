package io.commjob.cli.bench;

import io.commjob.client.Buffer;
import io.commjob.client.DataType;
import io.commjob.client.Session;
import java.lang.foreign.Arena;
import java.util.Locale;

/** Which kind of memory holds a benchmark's buffers. */
enum BufferKind {
    ARENA,
    ORDINARY;

    static final int CACHE_LINE_BYTES = 64;

    Buffer allocate(Session session, Arena ordinaryMemory, DataType type, long count) {
        return this == ARENA
                ? session.allocate(type, count)
                : Buffer.wrap(ordinaryMemory.allocate(count * type.bytes(), CACHE_LINE_BYTES), type);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
