package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A signal reaches the rank alone, as it would a container's main process. */
@RunsJobs
class SignalsTest {
    private static final String FOR_EVER = "while :; do sleep 0.1 & wait $!; done";

    private static Running start(String script) {
        // If this JVM is a background job, it passes on an ignored SIGINT and SIGQUIT.
        return Command.of("env", "--default-signal", ScriptedJob.COMMJOB)
                .leavingNothing()
                .with(words("run --shared-memory 1Mi -- bash -c"))
                .with(script)
                .start();
    }

    @ParameterizedTest
    @CsvSource({"TERM, 143", "INT, 130"})
    void aRanksWorkersLiveUntilItHasSaved(String signal, int exitCode) {
        String worker = "(trap 'echo worker told to stop; exit' TERM; trap 'echo worker asked' USR1; echo ready; "
                + FOR_EVER + ") & worker=$!; ";
        String save = "trap 'kill -USR1 $worker && sleep 1 && echo saved; exit' " + signal + "; ";
        try (Running job = start(save + worker + FOR_EVER)) {
            job.awaitOutput("^ready");
            job.signal(signal);

            Result result = job.finish();
            assertThat(result.out().lines()).containsExactly("ready", "worker asked", "saved", "worker told to stop");
            assertThat(result.exitCode()).isEqualTo(exitCode);
        }
    }

    @Test
    void aProgramBehindAShellGetsTheRestOfTheGracePeriod() {
        try (Running job =
                start("(trap 'sleep 3; echo saved; exit' TERM; echo ready; " + FOR_EVER + "); echo unreached")) {
            job.awaitOutput("^ready");
            job.signal("TERM");

            assertThat(job.finish().out().lines()).containsExactly("ready", "saved");
        }
    }

    @Test
    void aFrozenLauncherStillLetsItsRankSave() {
        try (Running job = start("trap 'echo saved; exit' TERM; echo ready behind $PPID; " + FOR_EVER)) {
            Running.signal(
                    "STOP",
                    Long.parseLong(job.awaitOutput("^ready behind (\\d+)\n").group(1)));
            job.signal("TERM");

            Result result = job.finish();
            assertThat(result.out()).endsWith("saved\n");
            assertThat(result.err()).doesNotContain("waiting: for the ranks");
        }
    }

    @Test
    void everyOtherSignalIsOnlyPassedOn() {
        List<String> signals = List.of("HUP", "QUIT", "USR1", "USR2", "ALRM", "URG", "XCPU", "RTMIN+3");
        String traps = signals.stream()
                .map(name -> "trap 'echo got " + name + "' " + name + "; ")
                .collect(Collectors.joining());
        try (Running job = start("sleep 300 & child=$!; trap 'kill $child && exit 0; exit 1' RTMIN; " + traps
                + "echo ready; " + FOR_EVER)) {
            job.awaitOutput("^ready");
            for (String name : signals) {
                job.signal(name);
                job.awaitOutput("^got " + Pattern.quote(name));
            }
            job.signal("RTMIN");

            job.finish().succeeded();
        }
    }

    @Test
    void torchrunIsToldTheGracePeriod() {
        try (Running job = start("echo $TORCH_ELASTIC_SHUTDOWN_TIMEOUT")) {
            assertThat(job.finish().out()).isEqualTo("10\n");
        }
    }
}
