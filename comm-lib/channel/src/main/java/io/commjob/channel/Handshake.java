package io.commjob.channel;

/**
 * What passes through the socket. The client sends a hello and gets a welcome; all fields are 32 bits.
 *
 * <pre>
 * hello     magic | version | rank  | attempt
 * welcome   magic | session | error | text bytes | text, which says why if error is not {@link Errors#NONE}
 * </pre>
 *
 * After that, any byte in either direction is a doorbell, and the end of the stream means that the other side is gone.
 */
public final class Handshake {
    /** "CJCH". */
    public static final int MAGIC = 0x48434A43;

    public static final int VERSION = 1;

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
