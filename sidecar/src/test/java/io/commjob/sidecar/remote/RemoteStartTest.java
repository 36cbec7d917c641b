package io.commjob.sidecar.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.Remote;
import io.commjob.control.protocol.Message.Remote.Step;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The refusals that a healthy job does not reach. The test plays the coordinator. */
@Timeout(120)
class RemoteStartTest {
    private final ControlLoop loop = new ControlLoop("test");
    private final BlockingQueue<Message> sent = new LinkedBlockingQueue<>();
    private SidecarSettings settings;
    private RemoteStart remote;

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        settings = TestSettings.of(
                new PodShape("w", 0, 2, 0, 1, 2), directory, SidecarSettings.Rdma.DISABLED, TestSettings.NEVER);
        List<Message.Peer> peers = List.of(
                new Message.Peer("train-w-0", "w", "n", "127.0.0.1", 0, 1, ""),
                new Message.Peer("train-w-1", "w", "n", "127.0.0.1", 1, 1, ""));
        remote = new RemoteStart(settings, peers, loop, sent::add);
    }

    @AfterEach
    void close() {
        CompletableFuture.runAsync(remote::close, loop).join();
        loop.close();
    }

    private SocketChannel connect(String line) throws IOException {
        SocketChannel channel = SocketChannel.open(
                UnixDomainSocketAddress.of(settings.directory().remoteSocket()));
        channel.write(ByteBuffer.wrap((line + "\n").getBytes(UTF_8)));
        return channel;
    }

    private static String rest(SocketChannel channel) throws IOException {
        try (channel) {
            return new String(Channels.newInputStream(channel).readAllBytes(), UTF_8);
        }
    }

    private void receive(long end, Step step, String data) {
        loop.execute(() -> remote.received(new Remote(1, end, step, data)));
    }

    @Test
    void theAgentLearnsWhyTheOtherPodRefuses() throws Exception {
        SocketChannel agent = connect("start train-w-1");
        assertThat(sent.poll(1, MINUTES)).isEqualTo(new Remote(1, 3, Step.OPEN, ""));

        receive(2, Step.CLOSE, "it is busy");

        assertThat(rest(agent)).isEqualTo("error it is busy\n");
    }

    @Test
    void aPodTakesPartInALimitedNumberOfCommands() throws Exception {
        for (int stream = 0; stream <= Remote.MAX_STREAMS; stream++) {
            receive(2L * stream + 1, Step.OPEN, "");
        }
        String reason = "pod train-w-0 already takes part in 1024 remote commands, which is the limit";

        assertThat(sent.poll(1, MINUTES)).isEqualTo(new Remote(1, 2 * Remote.MAX_STREAMS, Step.CLOSE, reason));
        assertThat(rest(connect("start train-w-1"))).isEqualTo("error " + reason + "\n");
    }

    @Test
    void nothingStartsOnceTheAttemptIsEnding() throws Exception {
        loop.execute(remote::close);
        receive(1, Step.OPEN, "");

        assertThat(sent.poll(1, MINUTES))
                .isEqualTo(new Remote(
                        1, 0, Step.CLOSE, "pod train-w-0 starts no more commands, because the attempt is ending"));
        assertThat(settings.directory().remoteSocket()).doesNotExist();
    }

    @Test
    void anUnknownLineClosesOnlyItsConnection() throws Exception {
        assertThat(rest(connect("hello"))).isEmpty();
        assertThat(rest(connect("start nowhere"))).startsWith("unknown \"nowhere\" is not one of this job's pods");
        assertThat(sent).isEmpty();
    }
}
