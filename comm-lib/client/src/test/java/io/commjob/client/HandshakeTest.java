package io.commjob.client;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Handshake;
import io.commjob.channel.SessionLayout;
import io.commjob.client.CommJobException.Reason;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Handshakes that no real sidecar produces. The engine's tests cover the client against a real one. */
class HandshakeTest {
    private static final int SESSION = 7;

    @TempDir
    Path directory;

    @Test
    void aMissingSidecarIsReportedWithItsSocket() {
        assertOpenFails("No CommJob sidecar answers at " + ChannelFiles.socket(directory));
    }

    @Test
    void anAnswerInAnotherVersionNamesBothVersions() throws Exception {
        int other = Handshake.VERSION + 1;
        ByteBuffer file = ByteBuffer.allocate(SessionLayout.FILE_BYTES)
                .order(LITTLE_ENDIAN)
                .putInt(SessionLayout.VERSION_AT, other);
        Path attempt = Files.createDirectory(ChannelFiles.attempt(directory, 0));
        Files.write(ChannelFiles.session(attempt, SESSION), file.array());

        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(ChannelFiles.socket(directory)));
            FutureTask<Integer> helloVersion = new FutureTask<>(() -> welcome(server));
            Thread.startVirtualThread(helloVersion);

            assertOpenFails("This client speaks channel version " + Handshake.VERSION
                    + ", but the sidecar answered in version " + other + ": use the client at $COMMJOB_CLASSPATH.");
            assertThat(helloVersion.get(30, SECONDS)).isEqualTo(Handshake.VERSION);
        }
    }

    /** Accepts one client, and returns the version in its hello. */
    private static int welcome(ServerSocketChannel server) throws IOException {
        try (SocketChannel client = server.accept()) {
            byte[] hello = Channels.newInputStream(client).readNBytes(Handshake.HELLO_BYTES);
            client.write(ByteBuffer.allocate(Handshake.WELCOME_BYTES)
                    .order(LITTLE_ENDIAN)
                    .putInt(Handshake.MAGIC_AT, Handshake.MAGIC)
                    .putInt(Handshake.WELCOME_SESSION_AT, SESSION));
            return ByteBuffer.wrap(hello).order(LITTLE_ENDIAN).getInt(Handshake.HELLO_VERSION_AT);
        }
    }

    private void assertOpenFails(String message) {
        assertThatExceptionOfType(CommJobException.class)
                .isThrownBy(() -> new Session(directory, 0, 0).close())
                .withMessageStartingWith(message)
                .extracting(CommJobException::reason)
                .isEqualTo(Reason.NO_SIDECAR);
    }
}
