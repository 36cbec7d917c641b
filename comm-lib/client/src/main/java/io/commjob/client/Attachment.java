package io.commjob.client;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.Limits;
import io.commjob.channel.RosterLine;
import io.commjob.channel.SessionLayout;
import io.commjob.client.CommJobException.Reason;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The handshake with a sidecar, and what it yields: the socket and the mapped files. */
final class Attachment {
    private static final int WELCOME_SECONDS = 30;

    final Doorbell doorbell;
    final Path arenaFile;
    final MemorySegment file;
    final MemorySegment staging;
    final List<RosterLine> roster;
    private final Arena mappings = Arena.ofShared();

    private Attachment(Doorbell doorbell, Path attempt, int session) throws IOException {
        this.doorbell = doorbell;
        try {
            file = map(ChannelFiles.session(attempt, session), 0, SessionLayout.FILE_BYTES, mappings);
            if (SessionLayout.readInt(file, SessionLayout.VERSION_AT) != Handshake.VERSION) {
                throw new IOException("its session file has another version");
            }
            arenaFile = ChannelFiles.arena(attempt, header(SessionLayout.LOCAL_RANK_AT));
            staging = map(arenaFile, 0, ChannelFiles.STAGING_BYTES, mappings);
            roster = Files.readAllLines(ChannelFiles.roster(attempt)).stream()
                    .map(RosterLine::parse)
                    .toList();
        } catch (IOException | RuntimeException e) {
            mappings.close();
            throw e;
        }
    }

    static Attachment open(Path directory, int attempt, int rank) {
        Path socket = ChannelFiles.socket(directory);
        try {
            Doorbell doorbell = new Doorbell(socket);
            try {
                return new Attachment(
                        doorbell, ChannelFiles.attempt(directory, attempt), greet(doorbell, attempt, rank));
            } catch (IOException | RuntimeException e) {
                doorbell.close();
                throw e;
            }
        } catch (IOException e) {
            throw new CommJobException(
                    Reason.NO_SIDECAR,
                    "No CommJob sidecar answers at " + socket + " (" + e.getMessage()
                            + "): start this program in a CommJob or with `commjob run`.");
        }
    }

    /** Maps part of a file, whether or not the thread is interrupted. */
    static MemorySegment map(Path path, long offset, long bytes, Arena arena) {
        boolean interrupted = false;
        try {
            while (true) {
                try (FileChannel channel = FileChannel.open(path, READ, WRITE)) {
                    return channel.map(FileChannel.MapMode.READ_WRITE, offset, bytes, arena);
                } catch (ClosedByInterruptException e) {
                    interrupted |= Thread.interrupted();
                } catch (IOException e) {
                    throw new CommJobException(
                            Files.exists(path) ? Reason.OUT_OF_MEMORY : Reason.NO_SIDECAR,
                            "Cannot map the sidecar's file " + path + " (" + e + ").");
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    int header(int at) {
        return SessionLayout.readInt(file, at);
    }

    /** Why the sidecar hung up, or an empty text. */
    String lastWords() {
        int bytes = Math.clamp(header(SessionLayout.CLOSE_REASON_BYTES_AT), 0, Limits.MAX_TEXT_BYTES);
        return new String(
                file.asSlice(SessionLayout.CLOSE_REASON_AT, bytes).toArray(ValueLayout.JAVA_BYTE),
                StandardCharsets.UTF_8);
    }

    void unmap() {
        mappings.close();
    }

    private static int greet(Doorbell doorbell, int attempt, int rank) throws IOException {
        doorbell.write(ByteBuffer.allocate(Handshake.HELLO_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                .putInt(Handshake.HELLO_VERSION_AT, Handshake.VERSION)
                .putInt(Handshake.HELLO_RANK_AT, rank)
                .putInt(Handshake.HELLO_ATTEMPT_AT, attempt));
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(WELCOME_SECONDS);
        ByteBuffer welcome = doorbell.read(Handshake.WELCOME_BYTES, deadlineNs).order(ByteOrder.LITTLE_ENDIAN);
        if (welcome.getInt(Handshake.MAGIC_AT) != Handshake.MAGIC) {
            throw new IOException("something else listens there");
        }
        int error = welcome.getInt(Handshake.WELCOME_ERROR_AT);
        if (error != Errors.NONE) {
            int bytes = Math.clamp(welcome.getInt(Handshake.WELCOME_TEXT_BYTES_AT), 0, Limits.MAX_TEXT_BYTES);
            throw new CommJobException(
                    Reason.of(error),
                    StandardCharsets.UTF_8
                            .decode(doorbell.read(bytes, deadlineNs))
                            .toString());
        }
        return welcome.getInt(Handshake.WELCOME_SESSION_AT);
    }
}
