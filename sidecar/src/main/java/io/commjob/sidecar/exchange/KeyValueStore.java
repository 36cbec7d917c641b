package io.commjob.sidecar.exchange;

import io.commjob.control.protocol.Message.Exchange.Entry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The values that an attempt's ranks have put. Sending all of them to all pods would cost ranks times pods, and most
 * ranks need few. So a pod gets a value when it asks, with the batch that the value came in. A pod that has asked for
 * many gets the rest in pages, which bounds its round trips too.
 */
final class KeyValueStore {
    static final long MAX_CHARS = 64 << 20;

    private static final int PAGE_CHARS = 256 << 10;
    private static final int ENTRY_OVERHEAD_CHARS = 128;

    /** A pod gets pages once it has asked for this many batches, and for this part of all of them. */
    private static final int MIN_READS_BEFORE_PAGES = 16;

    private static final int PART_READ_BEFORE_PAGES = 32;

    private final NavigableMap<Long, Map<String, Entry>> batches = new TreeMap<>();
    private final Map<String, Long> batchOfKey = new HashMap<>();
    private final Map<Integer, Reader> readers = new HashMap<>();
    private long nextBatch;
    private long chars;

    /** A pod's reads since its last barrier. Pages go from the newest batch to the oldest. */
    private static final class Reader {
        int reads;
        long oldestSent = Long.MAX_VALUE;
    }

    /** Returns false if the store is now over its limit. */
    boolean put(List<Entry> entries) {
        Map<String, Entry> batch = new LinkedHashMap<>();
        for (Entry entry : entries) {
            remove(entry.key());
            batch.put(entry.key(), entry);
        }
        for (Entry entry : batch.values()) {
            batchOfKey.put(entry.key(), nextBatch);
            chars += charsOf(entry);
        }
        batches.put(nextBatch++, batch);
        return chars <= MAX_CHARS;
    }

    /** The key's entry and others that the pod is likely to want, or nothing if the key has no value. */
    List<Entry> read(int pod, String key) {
        Map<String, Entry> batch = batchOf(key);
        if (batch.isEmpty()) {
            return List.of();
        }
        List<Entry> entries = new ArrayList<>(batch.values());
        Reader reader = readers.computeIfAbsent(pod, _ -> new Reader());
        if (++reader.reads > MIN_READS_BEFORE_PAGES + batches.size() / PART_READ_BEFORE_PAGES) {
            addPage(reader, entries);
        }
        return entries;
    }

    /** The pod has left a barrier, and so has dropped its copies. */
    void resetReader(int pod) {
        readers.remove(pod);
    }

    static long charsOf(Entry entry) {
        return (long) ENTRY_OVERHEAD_CHARS
                + entry.key().length()
                + entry.value().length();
    }

    private void addPage(Reader reader, List<Entry> entries) {
        long pageChars = 0;
        for (var batch = batches.lowerEntry(reader.oldestSent);
                batch != null && pageChars < PAGE_CHARS;
                batch = batches.lowerEntry(reader.oldestSent)) {
            reader.oldestSent = batch.getKey();
            for (Entry entry : batch.getValue().values()) {
                entries.add(entry);
                pageChars += charsOf(entry);
            }
        }
    }

    private Map<String, Entry> batchOf(String key) {
        return batches.getOrDefault(batchOfKey.getOrDefault(key, -1L), Map.of());
    }

    private void remove(String key) {
        Map<String, Entry> batch = batchOf(key);
        Entry old = batch.get(key);
        if (old != null) {
            batch.remove(key);
            chars -= charsOf(old);
            Long number = batchOfKey.remove(key);
            if (batch.isEmpty()) {
                batches.remove(number);
            }
        }
    }
}
