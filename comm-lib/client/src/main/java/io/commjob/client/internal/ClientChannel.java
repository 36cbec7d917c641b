package io.commjob.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Handshake;
import io.commjob.channel.Limits;
import io.commjob.channel.RosterLine;
import io.commjob.channel.SessionLayout;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** An open channel to the sidecar: its socket, its mapped files and their description of the job, and any failure. */
public final class ClientChannel {
    private static final long WELCOME_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(30);

    public final int worldSize;
    public final int localRank;
    public final List<RosterLine> roster;
    public final RosterLine pod;
    final Doorbell doorbell;
    final Path attemptDirectory;
    final Path arenaFile;
    final MemorySegment file;

    final AtomicReference<@Nullable ChannelException> failure = new AtomicReference<>();
    private final Arena mappings = Arena.ofShared();
    private final @Nullable MemorySegment[] staging;

    private ClientChannel(Doorbell doorbell, Path files, int attempt, int rank) throws IOException, ChannelException {
        this.doorbell = doorbell;
        attemptDirectory = files;
        try {
            int session = handshake(doorbell, attempt, rank);
            file = map(ChannelFiles.session(files, session), 0, SessionLayout.FILE_BYTES, mappings);
            int version = SessionLayout.readInt(file, SessionLayout.VERSION_AT);
            if (version != Handshake.VERSION) {
                throw new ChannelException(
                        Errors.NO_SIDECAR,
                        "This client speaks channel version " + Handshake.VERSION
                                + ", but the sidecar answered in version " + version
                                + ": use the client at $COMMJOB_CLASSPATH.");
            }
            doorbell.openPipe(ChannelFiles.doorbell(files));
            worldSize = SessionLayout.readInt(file, SessionLayout.WORLD_SIZE_AT);
            localRank = SessionLayout.readInt(file, SessionLayout.LOCAL_RANK_AT);
            arenaFile = ChannelFiles.arena(files, localRank);

            roster = Files.readAllLines(ChannelFiles.roster(files)).stream()
                    .map(RosterLine::parse)
                    .toList();
            pod = roster.stream()
                    .filter(line -> line.contains(rank))
                    .findFirst()
                    .orElseThrow();
            staging = new MemorySegment[pod.ranks()];
        } catch (IOException | ChannelException | RuntimeException e) {
            mappings.close();
            doorbell.close();
            throw e;
        }
    }

    public static ClientChannel open(Path directory, int attempt, int rank) throws ChannelException {
        Path socket = ChannelFiles.socket(directory);
        try {
            return new ClientChannel(new Doorbell(socket), ChannelFiles.attempt(directory, attempt), attempt, rank);
        } catch (IOException e) {
            throw new ChannelException(
                    Errors.NO_SIDECAR,
                    "No CommJob sidecar answers at " + socket + " (" + e.getMessage()
                            + "): start this program in a CommJob or with `commjob run`.");
        }
    }

    /** Maps part of a file, whether or not the thread is interrupted. */
    static MemorySegment map(Path path, long offset, long bytes, Arena arena) throws ChannelException {
        boolean interrupted = false;
        try {
            while (true) {
                try (FileChannel channel = FileChannel.open(path, READ, WRITE)) {
                    return channel.map(FileChannel.MapMode.READ_WRITE, offset, bytes, arena);
                } catch (ClosedByInterruptException e) {
                    interrupted |= Thread.interrupted();
                } catch (IOException e) {
                    throw new ChannelException(
                            Files.exists(path) ? Errors.OUT_OF_MEMORY : Errors.NO_SIDECAR,
                            "Cannot map the sidecar's file " + path + " (" + e + ").");
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** The staging space of one of the pod's ranks, mapped on first use. For one thread at a time. */
    MemorySegment staging(int position) throws ChannelException {
        MemorySegment space = staging[position];
        if (space == null) {
            space = map(ChannelFiles.arena(attemptDirectory, position), 0, ChannelFiles.STAGING_BYTES, mappings);
            staging[position] = space;
        }
        return space;
    }

    public boolean isOpen() {
        return failure.get() == null;
    }

    public void checkOpen() throws ChannelException {
        ChannelException cause = failure.get();
        if (cause != null) {
            throw cause;
        }
    }

    /** Records the first failure, with the sidecar's own reason if it left one. Waiters then fail the calls. */
    void onSidecarLost(String how) {
        int bytes =
                Math.clamp(SessionLayout.readInt(file, SessionLayout.CLOSE_REASON_BYTES_AT), 0, Limits.MAX_TEXT_BYTES);
        String message = bytes > 0
                ? new String(file.asSlice(SessionLayout.CLOSE_REASON_AT, bytes).toArray(ValueLayout.JAVA_BYTE), UTF_8)
                : "The sidecar of pod " + pod.pod() + " on node " + pod.node() + " " + how + ".";
        failure.compareAndSet(null, new ChannelException(bytes > 0 ? Errors.ABORTED : Errors.NO_SIDECAR, message));
    }

    void unmap() {
        mappings.close();
    }

    /** Returns the session's number. */
    private static int handshake(Doorbell doorbell, int attempt, int rank) throws IOException, ChannelException {
        doorbell.write(ByteBuffer.allocate(Handshake.HELLO_BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                .putInt(Handshake.HELLO_VERSION_AT, Handshake.VERSION)
                .putInt(Handshake.HELLO_RANK_AT, rank)
                .putInt(Handshake.HELLO_ATTEMPT_AT, attempt));
        long deadlineNs = System.nanoTime() + WELCOME_TIMEOUT_NS;
        ByteBuffer welcome = doorbell.read(Handshake.WELCOME_BYTES, deadlineNs).order(ByteOrder.LITTLE_ENDIAN);
        if (welcome.getInt(Handshake.MAGIC_AT) != Handshake.MAGIC) {
            throw new IOException("something else listens there");
        }
        int error = welcome.getInt(Handshake.WELCOME_ERROR_AT);
        if (error != Errors.NONE) {
            int bytes = Math.clamp(welcome.getInt(Handshake.WELCOME_TEXT_BYTES_AT), 0, Limits.MAX_TEXT_BYTES);
            throw new ChannelException(
                    error, new String(doorbell.read(bytes, deadlineNs).array(), UTF_8));
        }
        return welcome.getInt(Handshake.WELCOME_SESSION_AT);
    }
}
