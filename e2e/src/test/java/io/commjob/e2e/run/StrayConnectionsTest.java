package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What port scanners and misaimed probes send, at every port that the job's own sidecars listen on. */
@RunsJobs
class StrayConnectionsTest {
    private static final int ROUNDS = 5;

    @ParameterizedTest
    @ValueSource(strings = {"ucx", "libfabric"})
    void neitherStopTheJobNorKeepADescriptor(String backend, @TempDir Path triggers) throws IOException {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--backend " + backend, "ready sum sum sum sum loop")) {
            job.awaitReady(0);
            List<Long> sidecars = List.of(job.sidecar(0), job.sidecar(1));
            List<Integer> ports = sidecars.stream()
                    .flatMap(pid -> Processes.listeningPorts(pid).stream())
                    .toList();
            assertThat(ports)
                    .contains(job.port(0, "control"), job.port(1, "http"))
                    .hasSizeGreaterThanOrEqualTo(5);
            awaitProgress(job);
            int before = sidecars.stream().mapToInt(Processes::descriptors).sum();

            List<Socket> lingering = new ArrayList<>();
            try {
                Random random = new Random(1);
                for (int port : ports) {
                    for (int round = 0; round < ROUNDS; round++) {
                        for (byte[] payload : strayPayloads(random)) {
                            connectAndSend(port, payload).close();
                            lingering.add(connectAndSend(port, payload));
                        }
                    }
                }
                awaitProgress(job);
            } finally {
                for (Socket socket : lingering) {
                    socket.close();
                }
            }

            // A leak for one payload at one port would add ROUNDS descriptors. The test's own requests add a few.
            Wait.untilAsserted(
                    Duration.ofSeconds(40),
                    () -> assertThat(sidecars.stream()
                                    .mapToInt(Processes::descriptors)
                                    .sum())
                            .isLessThan(before + ROUNDS));
            awaitProgress(job);
            assertThat(job.get(0, "/metrics")).containsPattern("commjob_control_rejected_connections_total [1-9]");
            assertThat(job.stop().err()).doesNotContain("failed");
        }
    }

    private static List<byte[]> strayPayloads(Random random) {
        byte[] junk = new byte[1 + random.nextInt(4096)];
        random.nextBytes(junk);
        String probe = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n";
        return Stream.concat(
                        Stream.of(junk),
                        Stream.of(
                                        "",
                                        "G",
                                        probe + "\r\n",
                                        probe + "Cookie: " + "c".repeat(3000) + "\r\n\r\n",
                                        "SSH-2.0-scanner\r\n")
                                .map(text -> text.getBytes(StandardCharsets.US_ASCII)))
                .toList();
    }

    private static Socket connectAndSend(int port, byte[] payload) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        try {
            socket.getOutputStream().write(payload);
        } catch (IOException rejected) {
            socket.close();
        }
        return socket;
    }

    private static void awaitProgress(ScriptedJob job) {
        long before = completedCalls(job);
        Wait.untilAsserted(
                () -> assertThat(completedCalls(job)).as(job.running.err()).isGreaterThan(before + 20));
    }

    private static long completedCalls(ScriptedJob job) {
        return Long.parseLong(
                job.get(0, "/metrics").replaceFirst("(?s).*_seconds_count\\{operation=\"allreduce\"} (\\d+).*", "$1"));
    }
}
