package io.commjob.cli.common;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SidecarClientTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** {@code commjob run} gets a 404 from most sidecars after every failed attempt. */
    @ParameterizedTest
    @ValueSource(ints = {403, 404, 503})
    void anErrorReplyLeavesNoConnectionOpen(int code) throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.setSoTimeout((int) TIMEOUT.toMillis());
            FutureTask<byte[]> reply =
                    new FutureTask<>(() -> new SidecarClient(server.getLocalPort()).get("/failure", TIMEOUT));
            Thread.startVirtualThread(reply);
            try (Socket socket = server.accept()) {
                socket.setSoTimeout((int) TIMEOUT.toMillis());
                BufferedReader request = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
                assertThat(request.lines().takeWhile(line -> !line.isEmpty())).startsWith("GET /failure HTTP/1.1");
                socket.getOutputStream()
                        .write(("HTTP/1.1 " + code + " No\r\nContent-Length: 3\r\n\r\nno\n").getBytes(US_ASCII));

                assertThat(reply).failsWithin(TIMEOUT).withThrowableThat().withCauseInstanceOf(IOException.class);
                assertThat(request.read()).isEqualTo(-1);
            }
        }
    }
}
