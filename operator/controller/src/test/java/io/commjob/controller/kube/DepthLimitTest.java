package io.commjob.controller.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class DepthLimitTest {
    private static String nest(int levels, String content) {
        return "[".repeat(levels) + content + "]".repeat(levels);
    }

    private static String prune(String json) throws IOException {
        return new String(DepthLimit.prune(json.getBytes(UTF_8)).readAllBytes(), UTF_8);
    }

    @Test
    void leavesAloneWhatIsWithinTheLimit() throws IOException {
        String json = nest(DepthLimit.MAX_DEPTH, "\"é \\\\\", \"\\\"" + "{".repeat(500) + "\"");
        assertThat(prune(json)).isEqualTo(json);
    }

    @Test
    void emptiesWhatIsDeeperAndKeepsWhatFollows() throws IOException {
        assertThat(prune(nest(DepthLimit.MAX_DEPTH, "1,{\"a\":" + nest(10_000, "\"]\"") + "},2")))
                .isEqualTo(nest(DepthLimit.MAX_DEPTH, "1,{},2"));
    }
}
