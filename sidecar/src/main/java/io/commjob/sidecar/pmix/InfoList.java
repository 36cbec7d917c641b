package io.commjob.sidecar.pmix;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** Builds an array of pmix_info_t. The library copies each value. */
final class InfoList {
    private final Arena arena;
    private final long list = Native.call("PMIx_Info_list_start");

    /** A pmix_data_array_t of them, in the library's memory. */
    record Array(long address) implements AutoCloseable {
        /** Takes the address. A callback's results go with this as their release function. */
        static final String RELEASE = "PMIx_Data_array_free";

        long elements() {
            return Native.pointerAt(address + Pmix.ARRAY_ELEMENTS);
        }

        long size() {
            return Native.pointerAt(address + Pmix.ARRAY_SIZE);
        }

        @Override
        public void close() {
            Native.call(RELEASE, address);
        }
    }

    private InfoList(Arena arena) {
        this.arena = arena;
    }

    /** {@code contents} must add at least one value. */
    static Array build(Consumer<InfoList> contents) {
        try (Arena arena = Arena.ofConfined()) {
            InfoList infos = new InfoList(arena);
            try {
                contents.accept(infos);
                long array = Native.copyToHeap(new byte[(int) Pmix.ARRAY_BYTES]);
                Native.check("PMIx_Info_list_convert", infos.list, array);
                return new Array(array);
            } finally {
                Native.call("PMIx_Info_list_release", infos.list);
            }
        }
    }

    /** The bytes under a key of the library's own array, or none. */
    static byte[] findBytes(long infos, long count, String key) {
        for (long info = infos; info < infos + count * Pmix.INFO_BYTES; info += Pmix.INFO_BYTES) {
            short type = Native.at(info, Pmix.INFO_BYTES).get(JAVA_SHORT, Pmix.INFO_TYPE);
            if (type == Pmix.PMIX_BYTE_OBJECT && Native.string(info).equals(key)) {
                long object = info + Pmix.INFO_DATA;
                return Native.bytes(Native.pointerAt(object), Native.pointerAt(object + Pmix.BYTE_OBJECT_SIZE));
            }
        }
        return new byte[0];
    }

    InfoList text(String key, String value) {
        return add(key, arena.allocateFrom(value).address(), Pmix.PMIX_STRING);
    }

    InfoList count(String key, int value) {
        return number(key, value, Pmix.PMIX_UINT32);
    }

    /** Any integer type, or a flag: amd64 keeps a number's low bytes first. */
    InfoList number(String key, long value, short type) {
        return add(key, arena.allocateFrom(JAVA_LONG, value).address(), type);
    }

    InfoList bytes(String key, byte[] value) {
        MemorySegment object = arena.allocate(Pmix.BYTE_OBJECT_BYTES, Long.BYTES);
        object.set(JAVA_LONG, 0, arena.allocateFrom(JAVA_BYTE, value).address());
        object.set(JAVA_LONG, Pmix.BYTE_OBJECT_SIZE, value.length);
        return add(key, object.address(), Pmix.PMIX_BYTE_OBJECT);
    }

    InfoList procs(String key, String namespace, int[] ranks) {
        MemorySegment array = arena.allocate(Pmix.ARRAY_BYTES, Long.BYTES);
        array.set(JAVA_SHORT, 0, Pmix.PMIX_PROC);
        array.set(JAVA_LONG, Pmix.ARRAY_SIZE, ranks.length);
        array.set(JAVA_LONG, Pmix.ARRAY_ELEMENTS, Native.procs(arena, namespace, ranks));
        return add(key, array.address(), Pmix.PMIX_DATA_ARRAY);
    }

    /** A list of nodes or ranks, in the compact form that the named function of the library gives it. */
    InfoList regex(String key, String generator, String value) {
        MemorySegment regex = arena.allocate(JAVA_LONG);
        Native.check(generator, arena.allocateFrom(value).address(), regex.address());
        add(key, regex.get(JAVA_LONG, 0), Pmix.PMIX_REGEX);
        Native.call(Native.FREE, regex.get(JAVA_LONG, 0));
        return this;
    }

    InfoList nested(String key, Consumer<InfoList> contents) {
        try (Array array = build(contents)) {
            return add(key, array.address(), Pmix.PMIX_DATA_ARRAY);
        }
    }

    private InfoList add(String key, long value, short type) {
        Native.check("PMIx_Info_list_add", list, arena.allocateFrom(key).address(), value, type);
        return this;
    }
}
