package io.commjob.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmark's check must be able to fail. */
class DataPatternTest {
    private static final int COUNT = 3 * DataPattern.PERIOD + 5;

    @Test
    void countsEachDamagedElementOnce() {
        DataPattern pattern = new ReferenceData(DataType.FLOAT32, Op.SUM, 4).input();
        MemorySegment data = MemorySegment.ofArray(new float[COUNT]);
        pattern.fill(data, 17);
        assertThat(pattern.countWrong(data, 17)).isZero();
        for (long at : new long[] {0, 1, 4L * (DataPattern.PERIOD - 17), 4L * COUNT - 1}) {
            data.set(JAVA_BYTE, at, (byte) ~data.get(JAVA_BYTE, at));
        }
        assertThat(pattern.countWrong(data, 17)).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "FLOAT32, SUM, 6", "BFLOAT16, SUM, 6", "BFLOAT16, AVG, 1000", "FLOAT16, PRODUCT, 17", "FLOAT64, MIN, 64",
        "INT8, PRODUCT, 64", "INT32, AND, 64", "INT64, OR, 64", "BOOL, MIN, 16", "BOOL, XOR, 3"
    })
    void aStaleResultAndAMissingRankAreWrong(DataType type, Op op, int ranks) {
        ReferenceData values = new ReferenceData(type, op, ranks);
        MemorySegment data = MemorySegment.ofArray(new byte[COUNT * type.bytes()]);
        DataPattern result = values.reduced(ranks);
        result.fill(data, 0);
        assertThat(result.countWrong(data, 1)).isGreaterThan(COUNT / 4);
        assertThat(values.reduced(ranks - 1).countWrong(data, 0)).isGreaterThan(COUNT / 100);
    }
}
