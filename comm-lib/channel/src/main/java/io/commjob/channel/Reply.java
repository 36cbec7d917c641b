package io.commjob.channel;

/**
 * A record from the sidecar.
 *
 * <pre>
 *  0 | stamp           | type   | -      |  8 | request         | error           |
 * 16 | value                             | 24 | offset                            |
 * 32 | source          | tag             | 40 | element type    | flags           |
 * 48 | copy number                       | 56 | staging offset                    |
 * </pre>
 */
public final class Reply {
    /** The request is complete, and its number is free again. With an error, the fragments hold the text. */
    public static final short DONE = 2;

    /** Copy {@code value} bytes at {@code offset} of the streamed input to the staging offset, and acknowledge. */
    public static final short FETCH = 3;

    /**
     * Copy {@code value} bytes at the staging offset to {@code offset} of the streamed output, and acknowledge. The staging
     * space is that of the pod's rank at position {@code source}; in version 1 that is always the client's own.
     */
    public static final short DELIVER = 4;

    /**
     * Like {@link #FETCH}, but reduce the input into the partial result that is there, in the staging space of the rank at
     * {@code source}. An average is only summed. Since version 2.
     */
    public static final short COMBINE = 5;

    public static final int REQUEST_AT = 8;
    public static final int ERROR_AT = 12;
    public static final int VALUE_AT = 16;
    public static final int OFFSET_AT = 24;
    public static final int SOURCE_AT = 32;
    public static final int TAG_AT = 36;
    public static final int ELEMENT_AT = 40;
    public static final int FLAGS_AT = 44;
    public static final int COPY_AT = 48;
    public static final int STAGING_OFFSET_AT = 56;

    /** The staging offset is in the session file, not in the arena file. */
    public static final int FLAG_RELAY = 1;

    /** The call failed while the network could still touch its memory: never reuse its part of the bounce area. */
    public static final int FLAG_QUARANTINED = 2;

    private Reply() {}
}
