package io.commjob.sidecar.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LauncherEventTest {
    @Test
    void lastLinesLoseTheirColoursAndControlCharacters() {
        String hex = HexFormat.of().formatHex("\u001b[31mred\u001b[0m\u0007\r\nnext".getBytes(UTF_8));
        assertThat(LauncherEvent.parse("exited 3 signal 11 " + hex))
                .contains(new ProcessExit(3, true, 11, "red\nnext"));
    }

    @Test
    void theLongestLineIsParsed() {
        assertThat(LauncherEvent.parse("unstartable " + "78".repeat(4090)))
                .contains(new LauncherEvent.Unstartable("x".repeat(4090)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "hello 2",
                "exited 1 code 1 abc",
                "exited 99999999999 code 1 ",
                "exited -2 code 1 ",
                "unstartable zz",
                "GET / HTTP/1.1"
            })
    void aMalformedLineIsNoEvent(String line) {
        assertThat(LauncherEvent.parse(line)).isEmpty();
    }
}
