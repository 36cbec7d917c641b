package io.commjob.channel;

import java.nio.file.Path;

/**
 * The channel's files in a pod's shared directory.
 *
 * <pre>
 * channel.sock
 * attempt-N/roster              see {@link RosterLine}
 * attempt-N/doorbell            a named pipe; any byte wakes the engine
 * attempt-N/monitor.sock        see {@link MonitorProtocol}
 * attempt-N/mailboxes-ID        see {@link MailboxLayout}
 * attempt-N/session-ID          see {@link SessionLayout}
 * attempt-N/arena-LOCALRANK     staging space, then the space for allocated buffers
 * attempt-N/record-LOCALRANK    see {@link RankRecord}
 * </pre>
 */
public final class ChannelFiles {
    public static final String DEFAULT_DIRECTORY = "/commjob";
    public static final String SOCKET = "channel.sock";
    public static final String ATTEMPT_PREFIX = "attempt-";
    public static final String ROSTER = "roster";
    public static final String DOORBELL = "doorbell";
    public static final String MONITOR = "monitor.sock";
    public static final String MAILBOXES_PREFIX = "mailboxes-";
    public static final String SESSION_PREFIX = "session-";
    public static final String ARENA_PREFIX = "arena-";
    public static final String RECORD_PREFIX = "record-";

    /** The size of the staging space, through which memory outside the arena is copied. */
    public static final int STAGING_BYTES = 4 << 20;

    private ChannelFiles() {}

    public static Path socket(Path directory) {
        return directory.resolve(SOCKET);
    }

    public static Path attempt(Path directory, int attempt) {
        return directory.resolve(ATTEMPT_PREFIX + attempt);
    }

    public static Path roster(Path attempt) {
        return attempt.resolve(ROSTER);
    }

    public static Path doorbell(Path attempt) {
        return attempt.resolve(DOORBELL);
    }

    public static Path mailboxes(Path attempt, int id) {
        return attempt.resolve(MAILBOXES_PREFIX + id);
    }

    public static Path session(Path attempt, int id) {
        return attempt.resolve(SESSION_PREFIX + id);
    }

    public static Path arena(Path attempt, int localRank) {
        return attempt.resolve(ARENA_PREFIX + localRank);
    }

    public static Path record(Path attempt, int localRank) {
        return attempt.resolve(RECORD_PREFIX + localRank);
    }
}
