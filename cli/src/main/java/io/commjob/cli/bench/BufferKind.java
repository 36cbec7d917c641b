package io.commjob.cli.bench;

import io.commjob.client.Buffer;
import io.commjob.client.DataType;
import io.commjob.client.Session;
import java.lang.foreign.Arena;
import java.util.Locale;

/** Where a benchmark's buffers lie. */
enum BufferKind {
    ARENA,
    ORDINARY;

    static final int CACHE_LINE = 64;

    Buffer allocate(Session session, Arena ordinaryMemory, DataType type, long count) {
        return this == ARENA
                ? session.allocate(type, count)
                : Buffer.wrap(ordinaryMemory.allocate(count * type.bytes(), CACHE_LINE), type);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
