package io.commjob.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RangeAllocatorTest {
    private static final int START = 4096;
    private static final int LINES = 500;

    @Property(tries = 50, seed = "1")
    void takesTheLowestFreeRangeAndJoinsWhatIsFreed(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        RangeAllocator allocator = new RangeAllocator(START, 64 * LINES);
        BitSet used = new BitSet();
        List<int[]> allocated = new ArrayList<>();
        for (int step = 0; step < 500; step++) {
            if (allocated.isEmpty() || random.nextInt(5) < 3) {
                int bytes = random.nextInt(2000);
                int line = lowestFree(used, lines(bytes));
                assertThat(allocator.allocate(bytes)).isEqualTo(line < 0 ? RangeAllocator.NO_ROOM : START + 64L * line);
                if (line >= 0) {
                    used.set(line, line + lines(bytes));
                    allocated.add(new int[] {line, bytes});
                }
            } else {
                int[] range = allocated.remove(random.nextInt(allocated.size()));
                allocator.free(START + 64L * range[0], range[1]);
                used.clear(range[0], range[0] + lines(range[1]));
            }
            assertThat(allocator.usedBytes()).isEqualTo(64L * used.cardinality());
        }
        allocated.forEach(range -> allocator.free(START + 64L * range[0], range[1]));
        assertThat(allocator.largestFreeBytes()).isEqualTo(64 * LINES);
    }

    @Test
    void aDoubleFreeThrows() {
        RangeAllocator allocator = new RangeAllocator(0, 1024);
        long range = allocator.allocate(100);
        allocator.free(range, 100);
        assertThatIllegalStateException().isThrownBy(() -> allocator.free(range, 100));
    }

    private static int lines(int bytes) {
        return Math.max(1, Math.ceilDiv(bytes, 64));
    }

    private static int lowestFree(BitSet used, int lines) {
        for (int line = 0; line + lines <= LINES; line++) {
            if (used.get(line, line + lines).isEmpty()) {
                return line;
            }
        }
        return -1;
    }
}
