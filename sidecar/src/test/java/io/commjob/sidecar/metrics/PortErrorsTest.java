package io.commjob.sidecar.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PortErrorsTest {
    @Test
    void readsTheErrorCountersThatThePortKeeps(@TempDir Path port) throws IOException {
        Path standard = Files.createDirectory(port.resolve("counters"));
        Files.writeString(standard.resolve("symbol_error"), "3\n");
        Files.writeString(standard.resolve("link_downed"), "N/A (no PMA)\n");
        Files.writeString(standard.resolve("port_rcv_data"), "1000\n");
        Files.writeString(Files.createDirectory(port.resolve("hw_counters")).resolve("out_of_buffer"), "7\n");

        assertThat(PortErrors.read(port)).isEqualTo(Map.of("symbol_error", 3.0, "out_of_buffer", 7.0));
    }
}
