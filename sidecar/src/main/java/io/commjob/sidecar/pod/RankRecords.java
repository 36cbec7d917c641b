package io.commjob.sidecar.pod;

import io.commjob.channel.ChannelFiles;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.status.JobReport;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.sidecar.record.LibraryCall;
import io.commjob.sidecar.record.RecordFile;
import io.commjob.sidecar.record.RecordedRank;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The records of this pod's ranks in one attempt. It adds the calls in them to what the engine knows of each rank. */
final class RankRecords implements AutoCloseable {
    /** Keeps a pod's report within the limit of a control message, whatever its ranks record. */
    private static final int MAX_REPORTED_GROUPS = 8192;

    private final PodShape shape;
    private final IntPredicate outOfDate;
    private final List<RecordFile> files = new ArrayList<>();

    /** The engine must have made the attempt's directory. */
    RankRecords(SidecarSettings settings, int attempt, IntPredicate outOfDate) throws IOException {
        this.outOfDate = outOfDate;
        shape = settings.shape();
        Path directory = ChannelFiles.attempt(settings.directory().root(), attempt);
        try {
            for (int local = 0; local < shape.ranks(); local++) {
                files.add(new RecordFile(
                        ChannelFiles.record(directory, local),
                        shape.firstRank() + local,
                        shape.worldSize(),
                        settings.mpi().launchOnce()));
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** A record that its rank's monitor cannot update may list calls that have long ended, so it shows none as pending. */
    Optional<RecordedRank> calls(int jobRank, int maxFinished) {
        return fileOf(jobRank)
                .calls(Math.max(1, maxFinished))
                .map(recorded -> outOfDate.test(jobRank) ? recorded.withoutPending() : recorded);
    }

    Optional<CollectiveBytes> collectiveBytes(int jobRank) {
        return fileOf(jobRank).collectiveBytes();
    }

    CollectiveBytes collectiveBytes() {
        return files.stream()
                .flatMap(file -> file.collectiveBytes().stream())
                .reduce(CollectiveBytes.NONE, CollectiveBytes::plus);
    }

    /** A recorded call may run in the engine, which then knows better whether it moves and whom it needs. */
    static EngineSnapshot.Rank merge(EngineSnapshot.Rank engine, RecordedRank recorded) {
        boolean inEngine = !engine.currentCall().isEmpty();
        LibraryCall call = recorded.current().orElse(null);
        long waitedMs = call == null ? 0 : TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - call.startNs());
        boolean engineDecides = inEngine && (call == null || call.isCollective());
        boolean sameNumbers = recorded.rank() == engine.rank();
        List<Integer> waitingFor = call == null ? List.of() : call.waitingFor();
        return new EngineSnapshot.Rank(
                engine.rank(),
                engine.attached(),
                engine.arenaBytesUsed(),
                call == null ? engine.currentCall() : call.describe(),
                call == null ? engine.inCollective() : call.isCollective(),
                engineDecides ? engine.waitedMs() : waitedMs,
                engineDecides && sameNumbers ? engine.waitingFor() : waitingFor,
                recorded.last().map(LibraryCall::describe).orElse(engine.lastCall()),
                engine.lastCallFailed(),
                Math.max(engine.waitedNs(), recorded.collectiveNs()));
    }

    /** If there are too many groups, that of the current call comes first. */
    RankGroups groupsOf(RecordedRank recorded) {
        long current = recorded.current().map(LibraryCall::group).orElse(0L);
        List<RankGroups.Group> groups = Stream.concat(
                        recorded.groups().stream().filter(group -> group.id() == current),
                        recorded.groups().stream().filter(group -> group.id() != current))
                .limit(MAX_REPORTED_GROUPS / shape.ranks())
                .toList();
        return new RankGroups(
                recorded.rank(),
                groups,
                recorded.current().flatMap(LibraryCall::pendingInGroup).orElse(null));
    }

    static List<JobReport.Call> recentCalls(RecordedRank recorded) {
        long nowNs = System.nanoTime();
        long nowMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
        return Stream.concat(recorded.finished().stream(), recorded.pending().stream())
                .map(call -> new JobReport.Call(
                        call.describe(),
                        call.bytes(),
                        nowMicros - (nowNs - call.startNs()) / 1000,
                        ((call.endNs() == 0 ? nowNs : call.endNs()) - call.startNs()) / 1000,
                        call.endNs() == 0 ? "pending" : call.failed() ? "failed" : "ok"))
                .toList();
    }

    @Override
    public void close() {
        files.forEach(RecordFile::close);
    }

    private RecordFile fileOf(int jobRank) {
        return files.get(jobRank - shape.firstRank());
    }
}
