package io.commjob.channel;

/** Why a request failed. A client treats a code that it does not know as {@link #ABORTED}. */
public final class Errors {
    public static final int NONE = 0;
    public static final int INVALID_ARGUMENT = 1;
    public static final int NO_SIDECAR = 2;
    public static final int OUT_OF_MEMORY = 3;
    public static final int MISMATCH = 4;
    public static final int TRUNCATED = 5;
    public static final int TIMEOUT = 6;
    public static final int PEER_GONE = 7;
    public static final int ABORTED = 8;
    public static final int CANCELLED = 9;
    public static final int CLOSED = 10;
    public static final int LIMIT = 11;

    private Errors() {}
}
