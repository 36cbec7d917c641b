package io.commjob.engine.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Handshake;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.Membership;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Job;
import io.commjob.engine.harness.RawClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plays the sidecar of a later release, which knows one more channel version than today's clients. */
class ChannelVersionTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @ParameterizedTest
    @ValueSource(ints = {Handshake.OLDEST_VERSION, Handshake.VERSION + 1})
    void aSessionHasTheVersionThatItsClientStated(int version, @TempDir Path directory) throws Exception {
        EngineConfig config = new EngineConfig(directory, 0, 0, 1, 1 << 20, MINUTE, MINUTE, "", 1);
        Job job = new Job(new Membership(List.of(new Membership.Pod("p0", "worker", "n0", "127.0.0.1", 0, 1)), 0));
        try (AttemptFiles files = new AttemptFiles(config);
                ChannelAcceptor acceptor = new ChannelAcceptor(ChannelFiles.socket(directory))) {
            SessionTable sessions = new SessionTable(config, job, files.ranks, null, _ -> null);
            sessions.newestVersion = Handshake.VERSION + 1;
            Thread accepting = Thread.ofPlatform().start(() -> acceptor.run(sessions, Runnable::run, () -> {}));
            try {
                assertThat(sessionVersion(directory, version)).isEqualTo(version);
            } finally {
                acceptor.stop();
                accepting.join(MINUTE);
                sessions.close(new Failure(0, "The test has ended."));
            }
        }
    }

    private static int sessionVersion(Path directory, int stated) throws IOException {
        try (RawClient client = new RawClient(directory, 0, stated)) {
            return SessionLayout.readInt(client.file, SessionLayout.VERSION_AT);
        }
    }
}
