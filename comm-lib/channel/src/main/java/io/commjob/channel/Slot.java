package io.commjob.channel;

/**
 * What the records of both rings have in common. Record number N, counted from 0, is in slot N modulo the ring's size,
 * and is valid once its stamp, written last, holds the low 32 bits of N + 1. Fields that a record's type does not name
 * are undefined.
 *
 * <pre>
 * 0 stamp, 32 bits | 4 type, 16 bits | 6 fragment bytes, 16 bits | 8 the type's own fields, or a fragment
 * </pre>
 *
 * A record's payload, such as a text or a table, may have any length. It is sent in fragments before the record.
 */
public final class Slot {
    public static final int BYTES = 128;

    public static final int STAMP_AT = 0;
    public static final int TYPE_AT = 4;
    public static final int FRAGMENT_BYTES_AT = 6;
    public static final int FIELDS_AT = 8;
    public static final int FRAGMENT_AT = FIELDS_AT;
    public static final int MAX_FRAGMENT_BYTES = BYTES - FRAGMENT_AT;

    /** The type of a fragment, in either ring. */
    public static final short FRAGMENT = 1;

    private Slot() {}
}
