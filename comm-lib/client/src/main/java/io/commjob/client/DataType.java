package io.commjob.client;

import io.commjob.channel.Codes;
import java.util.Locale;

/** The element type of a {@link Buffer}. All are in the machine's byte order. */
public enum DataType {
    INT8(Codes.ELEMENT_INT8, 1),
    UINT8(Codes.ELEMENT_UINT8, 1),
    INT16(Codes.ELEMENT_INT16, 2),
    INT32(Codes.ELEMENT_INT32, 4),
    INT64(Codes.ELEMENT_INT64, 8),
    /** One byte, 0 or 1. */
    BOOL(Codes.ELEMENT_BOOL, 1),
    FLOAT16(Codes.ELEMENT_FLOAT16, 2),
    BFLOAT16(Codes.ELEMENT_BFLOAT16, 2),
    FLOAT32(Codes.ELEMENT_FLOAT32, 4),
    FLOAT64(Codes.ELEMENT_FLOAT64, 8);

    private static final DataType[] ALL = values();

    final int code;
    private final int bytes;

    DataType(int code, int bytes) {
        this.code = code;
        this.bytes = bytes;
    }

    /** The size of one element. */
    public int bytes() {
        return bytes;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A code that this client does not know is treated as bytes. */
    static DataType of(int code) {
        for (DataType type : ALL) {
            if (type.code == code) {
                return type;
            }
        }
        return UINT8;
    }
}
