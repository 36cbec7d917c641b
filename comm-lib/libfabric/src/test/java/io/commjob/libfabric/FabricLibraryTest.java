package io.commjob.libfabric;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FabricLibraryTest {
    // fi_param
    private static final int PARAMETER_BYTES = 32;
    private static final int VALUE = 24;

    @Test
    void theLibraryKnowsEachOfOurDefaultsAndSeesItsValue() {
        assertThat(variables()).containsAllEntriesOf(FabricLibrary.DEFAULTS);
    }

    @Test
    void efaReadsWhateverIsTooLongToBeSentEagerly() {
        assertThat(variables()).containsEntry("FI_EFA_INTER_MIN_READ_MESSAGE_SIZE", Integer.toString((64 << 10) + 1));
    }

    /** The variables that the library declares and finds set. */
    private static Map<String, String> variables() {
        Map<String, String> variables = new HashMap<>();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment list = arena.allocate(JAVA_LONG);
            MemorySegment count = arena.allocate(JAVA_INT);
            assertThat(Fi.exported("fi_getparams", list.address()).call(count.address(), 0, 0))
                    .isZero();
            for (long i = 0; i < count.get(JAVA_INT, 0); i++) {
                long parameter = list.get(JAVA_LONG, 0) + i * PARAMETER_BYTES;
                long value = Fi.pointer(parameter + VALUE);
                if (value != 0) {
                    variables.put(MEMORY.getString(Fi.pointer(parameter)), MEMORY.getString(value));
                }
            }
            Fi.exported("fi_freeparams", list.get(JAVA_LONG, 0)).call(0, 0, 0);
        }
        return variables;
    }
}
