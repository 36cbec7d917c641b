package io.commjob.engine.channel;

import io.commjob.channel.MailboxLayout;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.memory.SharedFile;
import java.util.function.Consumer;

/** The engine's end of one communicator's mailboxes; see {@link MailboxLayout}. */
public final class MailboxFile {
    public final int id;
    public final int capacity;

    private final SharedFile file;
    private final Consumer<MailboxFile> onDeleted;

    MailboxFile(int id, int capacity, SharedFile file, Consumer<MailboxFile> onDeleted) {
        this.id = id;
        this.capacity = capacity;
        this.file = file;
        this.onDeleted = onDeleted;
    }

    /** How many calls a rank of the communicator has finished here. */
    public long finishedBy(int rank) {
        return SessionLayout.readLong(file.memory, MailboxLayout.rankAt(rank, capacity) + MailboxLayout.FINISHED_AT);
    }

    public void setClosed(boolean closed) {
        SessionLayout.publishInt(file.memory, MailboxLayout.CLOSED_AT, closed ? 1 : 0);
    }

    /** Ranks that still map the file find it closed. */
    public void delete() {
        setClosed(true);
        file.close();
        onDeleted.accept(this);
    }

    long bytes() {
        return file.memory.byteSize();
    }
}
