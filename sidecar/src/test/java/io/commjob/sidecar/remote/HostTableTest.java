package io.commjob.sidecar.remote;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.Peer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostTableTest {
    /** The second pod is a replacement, and the last two share a node's address. */
    private final HostTable hosts = new HostTable(
            "j",
            List.of(
                    new Peer("j-launcher-0", "launcher", "n1", "10.0.0.1", 0, 0, ""),
                    new Peer("j-w-0-a3", "w", "n2", "10.0.0.2", 0, 4, ""),
                    new Peer("j-w-1", "w", "n3", "10.0.0.3", 4, 4, ""),
                    new Peer("j-big-0", "big", "n3", "10.0.0.3", 8, 8, "")),
            1);

    @Test
    void listsThePodsThatHaveSlots() {
        assertThat(hosts.hostfile(":").lines()).containsExactly("j-w-0.j:4", "127.0.2.2:4", "127.0.2.3:8");
    }

    @ParameterizedTest
    @CsvSource({
        "j-w-0, 1",
        "j-w-0.j, 1",
        "J-W-0.j.ns.svc.cluster.local, 1",
        "j-w-0-a3, 1",
        "10.0.0.2, 1",
        "localhost, 1",
        "j-launcher-0, 0",
        "127.0.2.3, 3",
        "j-w-1.j, 2",
        "10.0.0.3, -1",
        "j-w-2, -1",
        "j-w-0.other, -1",
        "j-w-0.example.com, -1",
        "'', -1"
    })
    void findsOnlyTheJobsPods(String name, int index) {
        assertThat(hosts.indexOf(name).orElse(-1)).isEqualTo(index);
    }
}
