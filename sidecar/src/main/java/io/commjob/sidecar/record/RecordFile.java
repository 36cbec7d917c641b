package io.commjob.sidecar.record;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.commjob.channel.RankRecord;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/** One rank's {@link RankRecord}. It is read and not mapped, so an app that truncates it cannot crash the sidecar. */
public final class RecordFile implements AutoCloseable {
    private final FileChannel channel;
    private final int jobRank;
    private final int jobSize;

    /** Its last content, which stays readable after the file is closed. */
    private final ByteBuffer copy = ByteBuffer.allocate(RankRecord.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    private long copiedAtNs;
    private boolean writerEnded;

    /** Writes the whole file, so that a full volume is an error here and not a SIGBUS in the rank. */
    public RecordFile(Path path, int jobRank, int jobSize, boolean freePlacement) throws IOException {
        this.jobRank = jobRank;
        this.jobSize = jobSize;
        copy.putInt(RankRecord.JOB_RANK_AT, jobRank)
                .putInt(RankRecord.JOB_SIZE_AT, jobSize)
                .putInt(RankRecord.FREE_PLACEMENT_AT, freePlacement ? 1 : 0);
        channel = FileChannel.open(path, CREATE_NEW, READ, WRITE);
        try {
            while (copy.hasRemaining()) {
                channel.write(copy);
            }
            SharedFile.openToAll(path);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Empty unless a process has recorded its calls. Of those that have finished, it gives the last few. */
    public synchronized Optional<RecordedRank> calls(int maxFinished) {
        refresh();
        return content() == RankRecord.CONTENT_CALLS
                ? Optional.of(new RecordDecoder(copy, jobSize, copiedAtNs).decode(jobRank, maxFinished, writerEnded))
                : Optional.empty();
    }

    /** Empty unless a process has counted them. */
    public synchronized Optional<CollectiveBytes> collectiveBytes() {
        refresh();
        return content() == 0
                ? Optional.empty()
                : Optional.of(new CollectiveBytes(
                        Math.max(0, copy.getLong(RankRecord.SIDECAR_BYTES_AT)),
                        Math.max(0, copy.getLong(RankRecord.LIBRARY_BYTES_AT))));
    }

    @Override
    public synchronized void close() {
        refresh();
        try {
            channel.close();
        } catch (IOException e) {
            // Nothing was written since it was created.
        }
    }

    private int content() {
        return copy.getInt(RankRecord.CONTENT_AT);
    }

    /** Most ranks never write their record, so only its header is read until they do. */
    private void refresh() {
        if (!channel.isOpen()) {
            return;
        }
        try {
            read(RankRecord.OPERATIONS_AT);
            if (content() == RankRecord.CONTENT_CALLS) {
                try (FileLock lock = channel.tryLock(RankRecord.ALIVE_LOCK_AT, 1, true)) {
                    writerEnded = lock != null;
                }
                read(RankRecord.BYTES);
            }
            copiedAtNs = System.nanoTime();
        } catch (IOException e) {
            Arrays.fill(copy.array(), (byte) 0);
        }
    }

    private void read(int bytes) throws IOException {
        if (channel.read(ByteBuffer.wrap(copy.array(), 0, bytes), 0) < bytes) {
            throw new IOException("the record has been truncated");
        }
    }
}
