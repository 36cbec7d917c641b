package io.commjob.engine.channel;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.MailboxLayout;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;

/** Makes the communicators' mailbox files, within a budget. A communicator without one does every call here. */
public final class MailboxFiles {
    private static final long BUDGET_BYTES_PER_RANK = 512 << 10;

    /** The first communicators are usually the busiest, so they get large mailboxes while half the budget is left. */
    private static final int LARGE_BYTES = 64 << 10;

    private static final int SMALL_BYTES = 1 << 10;
    private static final int PAGE_BYTES = 4096;

    private final Path directory;
    private final long budgetBytes;
    private final List<MailboxFile> files = new ArrayList<>();
    private long freeBytes;
    private int lastId;

    public MailboxFiles(EngineConfig config) {
        directory = ChannelFiles.attempt(config.directory(), config.attempt());
        // Mailboxes reduce in the order of the default algorithms. A user's choice may give other bits.
        budgetBytes = config.algorithms().isBlank() ? BUDGET_BYTES_PER_RANK * config.ranks() : 0;
        freeBytes = budgetBytes;
    }

    /** Returns null if there is no room. */
    public @Nullable MailboxFile create(int ranks) {
        int capacity = freeBytes > budgetBytes / 2 ? LARGE_BYTES : SMALL_BYTES;
        long bytes = BitUtil.align(MailboxLayout.rankAt(ranks, capacity), PAGE_BYTES);
        if (bytes > freeBytes) {
            return null;
        }
        try {
            int id = ++lastId;
            files.add(new MailboxFile(
                    id, capacity, new SharedFile(ChannelFiles.mailboxes(directory, id), bytes), this::onDeleted));
            freeBytes -= bytes;
            return files.getLast();
        } catch (IOException fullVolume) {
            return null;
        }
    }

    public void close() {
        List.copyOf(files).forEach(MailboxFile::delete);
    }

    private void onDeleted(MailboxFile file) {
        freeBytes += file.bytes();
        files.remove(file);
    }
}
