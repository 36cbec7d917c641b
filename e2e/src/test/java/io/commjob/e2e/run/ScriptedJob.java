package io.commjob.e2e.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A {@code commjob run} of {@link ScriptedRank}s, with access to each of its processes. */
final class ScriptedJob implements AutoCloseable {
    static final String COMMJOB = Repository.DIST.resolve("bin/commjob").toString();

    static final String SIDECAR_INDEX = "COMMJOB_POD_INDEX";
    static final String LAUNCHER_INDEX = "NODE_RANK";

    /** Unique, so that {@code commjob status} finds no other test's job. */
    final String name = "job" + UUID.randomUUID().toString().substring(0, 8);

    final Running running;
    private final Path triggers;
    private final int pods;
    private final int ranksPerPod;

    /** The flags and the script are words with spaces between them. */
    ScriptedJob(Path triggers, int pods, int ranksPerPod, String flags, String script) {
        this(Command.commjob(), triggers, pods, ranksPerPod, flags, script);
    }

    ScriptedJob(Command commjob, Path triggers, int pods, int ranksPerPod, String flags, String script) {
        this(commjob, triggers, pods, ranksPerPod, flags, rankCommand(triggers, script));
    }

    /** The ranks' command must print what a {@link ScriptedRank} would. */
    ScriptedJob(Command commjob, Path triggers, int pods, int ranksPerPod, String flags, List<String> command) {
        this.triggers = triggers;
        this.pods = pods;
        this.ranksPerPod = ranksPerPod;
        running = commjob.with(words("run --verbose --name %s --pods %d --ranks-per-pod %d %s --"
                        .formatted(
                                name,
                                pods,
                                ranksPerPod,
                                flags.contains("--shared-memory") ? flags : flags + " --shared-memory 4Mi")))
                .with(command)
                .start();
    }

    static List<String> rankCommand(Path triggers, String script) {
        List<String> command = new ArrayList<>(java(ScriptedRank.class));
        command.add(triggers.toString());
        command.addAll(words(script));
        return command;
    }

    /** The command of a rank that runs a class of these tests. */
    static List<String> java(Class<?> program) {
        return List.of(
                Repository.DIST.resolve("runtime/bin/java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                Repository.ROOT.resolve("e2e/target/test-classes") + ":"
                        + Repository.DIST.resolve("inject/java/commjob-client.jar"),
                program.getName());
    }

    static List<String> words(String text) {
        return List.of(text.strip().split(" +"));
    }

    int ranks() {
        return pods * ranksPerPod;
    }

    int podOf(int rank) {
        return rank / ranksPerPod;
    }

    /** How messages begin to name the pod. A replacement's name has a suffix. */
    String pod(int index) {
        return "pod " + name + "-worker-" + index;
    }

    /** Waits until every rank has completed a collective, and returns when the last did, by the wall clock. */
    long awaitReady(int attempt) {
        long lastMs = 0;
        for (int rank = 0; rank < ranks(); rank++) {
            lastMs = Math.max(lastMs, Long.parseLong(readiness(attempt, rank).group(1)));
        }
        return lastMs;
    }

    long rank(int attempt, int rank) {
        return Long.parseLong(readiness(attempt, rank).group(2));
    }

    /** The error that a rank's call ended with: its time in group 1, and its message in group 2. */
    MatchResult awaitError(int attempt, int rank) {
        return running.awaitOutput("^rank " + rank + " of attempt " + attempt + " failed at (\\d+): (.*)\n");
    }

    /** The errors that some of an ended attempt's ranks printed. */
    List<String> errors(int attempt, IntPredicate ranks) {
        return Pattern.compile("(?m)^rank (\\d+) of attempt " + attempt + " failed at .*")
                .matcher(running.err())
                .results()
                .filter(error -> ranks.test(Integer.parseInt(error.group(1))))
                .map(error -> error.group().replaceFirst(".*?: ", ""))
                .toList();
    }

    long sidecar(int pod) {
        return child(pod, SIDECAR_INDEX).orElseThrow();
    }

    long launcher(int pod) {
        return child(pod, LAUNCHER_INDEX).orElseThrow();
    }

    /** The "control" or "http" port of a sidecar. */
    int port(int pod, String which) {
        Path directory = Path.of(Processes.variable(sidecar(pod), "COMMJOB_DIR"));
        return Documents.json(Processes.read(directory.resolve("ports.json")))
                .get(which)
                .asInt();
    }

    String get(int pod, String path) {
        URI address = URI.create("http://127.0.0.1:" + port(pod, "http") + path);
        try (InputStream body = address.toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    JsonNode status() {
        return Documents.json(get(0, "/status"));
    }

    void trigger(String trigger) {
        trigger(trigger, "");
    }

    void trigger(String trigger, String content) {
        try {
            Path draft = Files.writeString(triggers.resolve("draft"), content);
            Files.move(draft, triggers.resolve(trigger), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends the script's loop, after which the job must succeed. */
    Result stop() {
        trigger("stop");
        return finish().succeeded();
    }

    /** Waits for the job to fail, and returns what {@code commjob run} gave as the reason. */
    String failure() {
        Result result = finish();
        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.err()).containsOnlyOnce("commjob: the job failed: ");
        return result.err().replaceFirst("(?s).*commjob: the job failed: ", "");
    }

    @Override
    public void close() {
        RunsJobs.ShowLog.LAST.set(running.err());
        running.close();
    }

    /** However the job ended, checks that no result was wrong and nothing crashed. */
    private Result finish() {
        Result result = running.finish();
        assertThat(result.err()).doesNotContain("WRONG RESULT", "\tat ", "A fatal error");
        return result;
    }

    private MatchResult readiness(int attempt, int rank) {
        return running.awaitOutput(
                "^rank " + rank + " of attempt " + attempt + " is ready at (\\d+) as process (\\d+)\n");
    }

    Optional<Long> child(int pod, String variable) {
        return running.handle()
                .children()
                .map(ProcessHandle::pid)
                .filter(pid -> Processes.variable(pid, variable).equals(String.valueOf(pod)))
                .findFirst();
    }
}
