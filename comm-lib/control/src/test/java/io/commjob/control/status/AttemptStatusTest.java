package io.commjob.control.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The documents in {@code release-0.1.0} were written by that release's classes. Never edit them. */
class AttemptStatusTest {
    @ParameterizedTest
    @ValueSource(strings = {"status-joining.json", "status-running.json", "status-failed.json"})
    void aStatusOfRelease010IsVersion1AndLosesNoField(String file) throws IOException {
        JsonObject expected = tree(released(file));
        expected.addProperty("version", 1);

        assertThat(tree(parse(released(file)))).isEqualTo(expected);
    }

    @Test
    void aReportOfRelease010LosesNoField() throws IOException {
        JsonObject expected = tree(released("trace.json"));
        expected.getAsJsonObject("status").addProperty("version", 1);

        assertThat(tree(Json.read(released("trace.json").getBytes(UTF_8), JobReport.class)))
                .isEqualTo(expected);
    }

    @Test
    void unknownFieldsAreIgnored() throws IOException {
        String failed = released("status-failed.json");

        assertThat(parse(failed.replace("{", "{\"later\":{\"list\":[1]},"))).isEqualTo(parse(failed));
    }

    @Test
    void anUnknownKindOfFaultIsRetriedAndKeepsItsMessage() throws IOException {
        AttemptStatus status = parse(released("status-failed.json").replace("RANK_FAILED", "LATER"));

        assertThat(status.state()).isEqualTo(State.FAILED);
        assertThat(status.cause().kind()).isEqualTo(Cause.Kind.UNKNOWN).matches(Cause.Kind::retriable);
        assertThat(status.cause().message()).isEqualTo("rank 3 was killed by SIGKILL");
    }

    @Test
    void anUnknownStateLeavesTheJobRunningButAMissingOneIsRefused() throws IOException {
        String running = released("status-running.json");

        assertThat(parse(running.replace("RUNNING", "LATER"))).isEqualTo(parse(running));
        assertThatThrownBy(() -> parse(running.replace("\"state\"", "\"other\"")))
                .hasMessageEndingWith("state is missing");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void anUnknownVersionIsRefusedByItsNumberWhateverItsFields(int version) {
        assertThatThrownBy(() -> parse("{\"version\":" + version + ",\"attempt\":{}}"))
                .isInstanceOf(ControlException.class)
                .hasMessage(
                        "the status document has version %d, and this release of CommJob reads versions 1 to 1",
                        version);
    }

    private static String released(String file) throws IOException {
        return Files.readString(Path.of("src/test/resources/release-0.1.0", file));
    }

    private static AttemptStatus parse(String json) {
        return AttemptStatus.parse(json.getBytes(UTF_8));
    }

    private static JsonObject tree(Record value) {
        return tree(new String(Json.write(value), UTF_8));
    }

    private static JsonObject tree(String json) {
        return JsonParser.parseString(json).getAsJsonObject();
    }
}
