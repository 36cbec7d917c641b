package io.commjob.channel;

/**
 * The messages on the socket. The client sends a hello and gets a welcome; all fields are 32 bits.
 *
 * <pre>
 * hello     magic | version | rank  | attempt
 * welcome   magic | session | error | text bytes | text, which says why if error is not {@link Errors#NONE}
 * </pre>
 *
 * After that, any byte is a doorbell that wakes the other side, and the end of the stream means that it has left.
 *
 * <p>Version 2 adds the {@link MailboxLayout mailboxes} and the {@link CallLog}. Its clients wake the sidecar through
 * {@link ChannelFiles#DOORBELL}, and not through the socket, and take results from any staging space of the pod.
 *
 * <p>The hello states the one channel version that the client speaks. The sidecar serves {@link #OLDEST_VERSION} to
 * {@link #VERSION}: it speaks the client's version for the whole session, and writes that version, not its own, at
 * {@link SessionLayout#VERSION_AT}. It refuses any other version with an error in the welcome. The hello and the
 * welcome therefore have the same layout in every version.
 */
public final class Handshake {
    /** "CJCH". */
    public static final int MAGIC = 0x48434A43;

    /** The version that this release's clients speak, and the newest that its sidecar serves. */
    public static final int VERSION = 2;

    /** The oldest version that the sidecar serves. Raising it breaks programs built with an older client. */
    public static final int OLDEST_VERSION = 1;

    public static final int MAGIC_AT = 0;

    public static final int HELLO_VERSION_AT = 4;
    public static final int HELLO_RANK_AT = 8;
    public static final int HELLO_ATTEMPT_AT = 12;
    public static final int HELLO_BYTES = 16;

    public static final int WELCOME_SESSION_AT = 4;
    public static final int WELCOME_ERROR_AT = 8;
    public static final int WELCOME_TEXT_BYTES_AT = 12;
    public static final int WELCOME_BYTES = 16;

    private Handshake() {}
}
