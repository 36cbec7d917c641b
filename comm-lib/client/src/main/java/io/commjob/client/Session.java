package io.commjob.client;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Submission;
import io.commjob.client.internal.Allocation;
import io.commjob.client.internal.ChannelException;
import io.commjob.client.internal.ClientChannel;
import io.commjob.client.internal.Connection;
import io.commjob.client.internal.StackMonitor;
import java.nio.file.Path;
import java.util.List;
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
    private final Object worldLock = new Object();
    private @Nullable Communicator world;

    Session(Path directory, int attempt, int rank) {
        try {
            connection = new Connection(ClientChannel.open(directory, attempt, rank));
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
        this.attempt = attempt;
        this.rank = rank;
        processSets = new ProcessSets(connection.channel.roster, connection.channel.pod, rank);
    }

    /** Opens a session as the rank that {@code RANK} or {@code LOCAL_RANK} names. */
    public static Session open() {
        return open(new JobEnvironment(System.getenv()).rank());
    }

    /** Opens a session as this rank of the job, which must be in this pod. For programs that start their ranks. */
    public static Session open(int rank) {
        JobEnvironment environment = new JobEnvironment(System.getenv());
        int expected = environment.worldSize();
        Session session = new Session(environment.directory(), environment.attempt(), rank);
        if (expected >= 0 && expected != session.size()) {
            session.close();
            throw CommJobException.invalid("WORLD_SIZE is " + expected + " but the job has " + session.size()
                    + " ranks: set ranksPerPod to the number of processes that each pod starts.");
        }
        StackMonitor.start(ChannelFiles.attempt(environment.directory(), environment.attempt()), rank);
        return session;
    }

    /** This rank's number in the job. */
    public int rank() {
        return rank;
    }

    /** How many ranks the job has. */
    public int size() {
        return connection.channel.worldSize;
    }

    /** This rank's number in its pod. */
    public int localRank() {
        return connection.channel.localRank;
    }

    /** The job's attempt, from 0; it goes up with each restart. */
    public int attempt() {
        return attempt;
    }

    /** The communicator of all ranks, with the tag "world". It is created on first use, and again if it was closed. */
    public Communicator world() {
        synchronized (worldLock) {
            if (world == null || world.isClosed()) {
                world = communicator(processSet(ProcessSets.WORLD), "world");
            }
            return world;
        }
    }

    /** The names that {@link #processSet} accepts. */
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
     * Creates a communicator without waiting for other ranks. Only the group's members take part. The Nth communicator
     * that a member creates with this group and tag, in any session, matches the Nth of every other member. So threads
     * that create communicators concurrently need different tags.
     *
     * @param tag at most 255 bytes; errors show it as the communicator's name
     */
    public Communicator communicator(Group group, String tag) {
        return new Communicator(new CommunicatorCalls(connection, Submission.NO_PARENT, 0, 0), group, tag, rank);
    }

    /** A buffer of zeros in this rank's arena. It lasts until it or this session is closed. */
    public Buffer allocate(DataType type, long count) {
        if (count < 0 || count > Long.MAX_VALUE / type.bytes()) {
            throw CommJobException.invalid("A buffer cannot have " + count + " elements.");
        }
        try {
            Allocation allocation = connection.allocate(count * type.bytes());
            return new Buffer(allocation.segment, type, allocation, connection);
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
    }

    /** Closes all its communicators and buffers, without waiting for other ranks. */
    @Override
    public void close() {
        connection.close();
    }
}
