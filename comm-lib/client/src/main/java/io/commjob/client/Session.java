package io.commjob.client;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A rank's connection to its sidecar, and the owner of its buffers and communicators. A process may have several, open
 * and close them in any order, and use each from any thread.
 *
 * <pre>{@code
 * try (Session session = Session.open()) {
 *     Buffer gradients = session.allocate(FLOAT32, 1_000_000);
 *     session.world().allReduce(gradients, SUM);
 * }
 * }</pre>
 */
public final class Session implements AutoCloseable {
    private final Connection connection;
    private final ProcessSets processSets;
    private final int attempt;
    private final int rank;
    private final int size;
    private final int localRank;
    private final Object worldLock = new Object();
    private @Nullable Communicator world;

    Session(Path directory, int attempt, int rank) {
        Attachment attachment = Attachment.open(directory, attempt, rank);
        this.attempt = attempt;
        this.rank = rank;
        size = attachment.header(SessionLayout.WORLD_SIZE_AT);
        localRank = attachment.header(SessionLayout.LOCAL_RANK_AT);
        processSets = new ProcessSets(attachment.roster, rank);
        connection = new Connection(attachment);
    }

    /** Attaches as the rank that the environment names. */
    public static Session open() {
        return open(System.getenv());
    }

    /** Attaches as a given rank of the job, which must be of this pod: for programs that start the ranks themselves. */
    public static Session open(int rank) {
        return open(System.getenv(), rank);
    }

    static Session open(Map<String, String> environment) {
        if (environment.containsKey("COMMJOB_ATTEMPT") && !environment.containsKey("RANK")) {
            throw CommJobException.invalid("RANK is not set: with launch PerPod, set it for each process that you"
                    + " start, or call Session.open(rank).");
        }
        return open(environment, number(environment, "RANK", 0));
    }

    static Session open(Map<String, String> environment, int rank) {
        if (!environment.containsKey("COMMJOB_ATTEMPT")) {
            throw new CommJobException(
                    Reason.NO_SIDECAR,
                    "This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.");
        }
        Path directory = Path.of(environment.getOrDefault("COMMJOB_DIR", ChannelFiles.DEFAULT_DIRECTORY));
        int expected = number(environment, "WORLD_SIZE", -1);
        Session session = new Session(directory, number(environment, "COMMJOB_ATTEMPT", 0), rank);
        if (expected >= 0 && expected != session.size) {
            session.close();
            throw CommJobException.invalid("WORLD_SIZE is " + expected + " but the job has " + session.size
                    + " ranks: set ranksPerPod to the number of processes that each pod starts.");
        }
        return session;
    }

    /** This rank's number in the job. */
    public int rank() {
        return rank;
    }

    /** How many ranks the job has. */
    public int size() {
        return size;
    }

    /** This rank's number in its pod. */
    public int localRank() {
        return localRank;
    }

    /** The job's attempt, from 0; it goes up with each restart. */
    public int attempt() {
        return attempt;
    }

    /** The communicator of all ranks. The first call in a session makes it, with the tag "world"; so does the first after it was closed. */
    public Communicator world() {
        synchronized (worldLock) {
            if (world == null || world.isClosed()) {
                world = communicator(processSet(ProcessSets.WORLD), "world");
            }
            return world;
        }
    }

    /** The names that {@link #processSet} knows. */
    public List<String> processSets() {
        return processSets.names();
    }

    /**
     * The group called {@code mpi://WORLD}, {@code mpi://SELF}, {@code commjob://pod}, {@code commjob://node} or
     * {@code commjob://role/NAME}.
     */
    public Group processSet(String name) {
        return processSets.named(name);
    }

    /**
     * Makes a communicator, without waiting for anyone. Only the group's members take part. Each member's first one
     * with this group and tag, in whatever session, meets the others' first, its second their second, and so on; so
     * threads that make communicators at the same time need different tags.
     *
     * @param tag at most 255 bytes; errors show it as the communicator's name
     */
    public Communicator communicator(Group group, String tag) {
        return Communicator.create(connection, rank, group, tag, Submission.NO_PARENT, 0);
    }

    /** A buffer of zeros in this rank's arena. It lasts until it or this session is closed. */
    public Buffer allocate(DataType type, long count) {
        if (count < 0 || count > Long.MAX_VALUE / type.bytes()) {
            throw CommJobException.invalid("A buffer cannot have " + count + " elements.");
        }
        Allocation allocation = Allocation.lease(connection, count * type.bytes());
        return new Buffer(allocation.segment, type, allocation, true);
    }

    /** Closes all its communicators and buffers, without waiting for other ranks. */
    @Override
    public void close() {
        connection.close();
    }

    private static int number(Map<String, String> environment, String name, int absent) {
        String text = environment.get(name);
        try {
            return text == null ? absent : Integer.parseInt(text);
        } catch (NumberFormatException e) {
            throw CommJobException.invalid(name + " must be a whole number, but is \"" + text + "\".");
        }
    }
}
