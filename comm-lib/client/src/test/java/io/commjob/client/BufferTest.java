package io.commjob.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BufferTest {
    private final Buffer bytes = Buffer.wrap(new byte[8]);

    @ParameterizedTest
    @CsvSource({"INT8,200,-56", "UINT8,-1,255", "BOOL,256,1", "BOOL,0,0", "INT16,70000,4464", "INT32,-5,-5"})
    void integersAreNarrowed(DataType type, int written, int read) {
        bytes.as(type).setInt(1, written);
        assertThat(bytes.as(type).getInt(1)).isEqualTo(read);
        assertThat(bytes.as(type).getInt(0)).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "FLOAT16,2049,2048",
        "FLOAT16,1e6,Infinity",
        "BFLOAT16,257,256",
        "BFLOAT16,259,260",
        "BFLOAT16,-257.5,-258",
        "BFLOAT16,NaN,NaN",
        "FLOAT32,0.1,0.1"
    })
    void floatsAreRoundedToEven(DataType type, float written, Float read) {
        bytes.as(type).setFloat(1, written);
        assertThat(Float.valueOf(bytes.as(type).getFloat(1))).isEqualTo(read);
    }

    @Test
    void anAccessorOfAnotherTypeIsRefused() {
        assertThatExceptionOfType(CommJobException.class)
                .isThrownBy(() -> bytes.as(DataType.INT64).getInt(0))
                .withMessage("This buffer holds int64, not int32.");
    }

    @Test
    void aBigEndianByteBufferIsRefused() {
        assertThatExceptionOfType(CommJobException.class)
                .isThrownBy(() -> Buffer.wrap(ByteBuffer.allocate(8), DataType.FLOAT32))
                .withMessageContaining("byte order");
    }

    @Test
    void aPartialElementIsRefused() {
        assertThatExceptionOfType(CommJobException.class)
                .isThrownBy(() -> Buffer.wrap(new byte[3]).as(DataType.INT16))
                .withMessageContaining("not a whole number of int16");
    }
}
