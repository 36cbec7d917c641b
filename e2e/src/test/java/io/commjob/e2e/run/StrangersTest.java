package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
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
class StrangersTest {
    private static final int ROUNDS = 5;

    @ParameterizedTest
    @ValueSource(strings = {"ucx", "libfabric"})
    void neitherStopTheJobNorKeepADescriptor(String backend, @TempDir Path cues) throws IOException {
        try (ScriptedJob job = new ScriptedJob(cues, 2, 1, "--backend " + backend, "ready sum sum sum sum loop")) {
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
                        for (byte[] words : whatStrangersSay(random)) {
                            knock(port, words).close();
                            lingering.add(knock(port, words));
                        }
                    }
                }
                awaitProgress(job);
            } finally {
                for (Socket socket : lingering) {
                    socket.close();
                }
            }

            // Fewer than one kind of stranger at one port would leave; our own requests come and go.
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

    private static List<byte[]> whatStrangersSay(Random random) {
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

    private static Socket knock(int port, byte[] words) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        try {
            socket.getOutputStream().write(words);
        } catch (IOException turnedAway) {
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
