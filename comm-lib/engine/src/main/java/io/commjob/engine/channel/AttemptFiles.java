package io.commjob.engine.channel;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.RosterLine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.Membership;
import io.commjob.engine.memory.RankArena;
import io.commjob.engine.memory.SharedFile;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** An attempt's directory in the shared volume, with the ranks' arenas and the doorbell. */
public final class AttemptFiles implements AutoCloseable {
    public final List<LocalRank> ranks = new ArrayList<>();
    public final DoorbellPipe doorbell;

    private final Path directory;

    public AttemptFiles(EngineConfig config) throws IOException {
        directory = ChannelFiles.attempt(config.directory(), config.attempt());
        // What a crashed sidecar left behind still counts against the volume.
        try (DirectoryStream<Path> old =
                Files.newDirectoryStream(config.directory(), ChannelFiles.ATTEMPT_PREFIX + "[0-9]*")) {
            for (Path path : old) {
                delete(path);
            }
        }
        // Some pages are reserved only later, and the job should not fail then.
        if (config.directory().toFile().getUsableSpace() / config.ranks() < RankArena.fileBytes(config.arenaBytes())) {
            throw new IOException("no space is left there");
        }
        try {
            SharedFile.openToAll(Files.createDirectory(directory));
            for (int local = 0; local < config.ranks(); local++) {
                ranks.add(new LocalRank(
                        config.firstRank() + local,
                        local,
                        new RankArena(ChannelFiles.arena(directory, local), config.arenaBytes())));
            }
            doorbell = new DoorbellPipe(ChannelFiles.doorbell(directory));
        } catch (IOException e) {
            deleteAll();
            throw e;
        }
    }

    public void writeRoster(Membership membership) throws IOException {
        SharedFile.openToAll(Files.write(
                ChannelFiles.roster(directory),
                membership.pods().stream()
                        .map(pod -> new RosterLine(
                                        pod.firstRank(), pod.ranks(), pod.name(), pod.role(), pod.node(), pod.host())
                                .format())
                        .toList()));
    }

    @Override
    public void close() {
        doorbell.close();
        deleteAll();
    }

    private void deleteAll() {
        ranks.forEach(rank -> rank.arena.close());
        try {
            delete(directory);
        } catch (IOException e) {
            // The next attempt tries again, and reports it if it matters.
        }
    }

    public static void delete(Path tree) throws IOException {
        try (Stream<Path> paths = Files.walk(tree)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        }
    }
}
