package io.commjob.channel;

/** The limits that the client and the sidecar share. */
public final class Limits {
    /** The calls that an app may have in flight in one session. */
    public static final int MAX_CALLS = 16_000;

    /** Request numbers are below this. Those beyond {@link #MAX_CALLS} are kept for requests that free resources. */
    public static final int MAX_REQUESTS = 16_384;

    /** The payload of one submission: enough for two tables for 65,536 ranks. */
    public static final int MAX_PAYLOAD_BYTES = 2 << 20;

    /** An error's text. */
    public static final int MAX_TEXT_BYTES = 2048;

    /** A communicator's tag. */
    public static final int MAX_TAG_BYTES = 255;

    /** The largest operand that a client should put in the bounce area. */
    public static final int MAX_BOUNCE_BYTES = 64 << 10;

    /** The pieces of one put or get. */
    public static final int MAX_PIECES = 2048;

    /** The regions that one rank exposes. */
    public static final int MAX_REGIONS = 10_000;

    /** The regions that one rank is attached to. */
    public static final int MAX_ATTACHMENTS = 100_000;

    private Limits() {}
}
