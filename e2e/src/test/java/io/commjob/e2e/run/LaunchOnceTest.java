package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Remote start with plain commands. Each job must leave no process behind. */
@RunsJobs
class LaunchOnceTest {
    private static final String LAUNCHER_AND_WORKERS = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: once}
            spec:
              sharedMemory: 1Mi
              roles:
                - name: launcher
                  pods: 1
                  ranksPerPod: 0
                  launch: Once
                  template: {spec: {containers: [{name: app, command: [bash, %s]}]}}
                - name: worker
                  pods: 2
                  ranksPerPod: 2
                  template: {spec: {containers: [{name: app, env: [{name: FROM_TEMPLATE, value: own}]}]}}
            """.formatted(Repository.ROOT.resolve("e2e/remote/agent.sh"));

    private static Command twoPods(String flags, String script) {
        return Command.commjob()
                .with(words("run --pods 2 --shared-memory 1Mi " + flags + " -- bash -c"))
                .with(script);
    }

    @Test
    void theAgentActsAsARemoteShell() {
        Result result = Command.commjob("run", "-f", "-")
                .input(LAUNCHER_AND_WORKERS)
                .run()
                .succeeded();

        assertThat(result.out()).as("%s", result).isEqualTo("""
                hostfile: 127.0.2.1 slots=2,127.0.2.2 slots=2 and 127.0.2.1:2,127.0.2.2:2
                localhost: launcher 0 none none
                once-worker-0: worker 0 none own
                once-worker-1.once.default.svc: worker 2 none own
                127.0.2.2: worker 2 none own
                ssh options: two  words -n
                second hop: 2
                shell: from input
                streams: 7 out err
                killed: 137
                input: the same
                long command: 100000
                at once: 40
                beside a full stream: works
                signal: caught, output held back
                agent killed: command terminated
                daemon: runs on
                refused: 255 commjob-rsh: "elsewhere" is not one of this job's pods, which are 127.0.2.0, 127.0.2.1 and 127.0.2.2
                refused: 255 commjob-rsh: ssh's option -L does not work between a job's pods
                refused: 255 commjob-rsh: usage: commjob-rsh HOST COMMAND...
                ssh: -T git@elsewhere
                horovodrun: --hostfile=HOSTFILE -np 4 train
                horovodrun: -np 2 -H once-worker-0:2 train
                deepspeed: --hostfile=HOSTFILE --force_multi train
                """);
        assertThat(result.err()).doesNotContain("started nothing");
    }

    @Test
    void theCommandsFailureRestartsTheJobAndNothingOutlivesItsAttempt() {
        Result result = twoPods("--launch once --backoff-limit 1", """
                [ -e daemon ] && { kill -0 "$(cat daemon)" 2>/dev/null && echo survived || echo gone; }
                ssh -n local-worker-1 'trap "" TERM; setsid sleep 600 >/dev/null 2>&1 & echo $! >daemon'
                ssh -n local-worker-1 'echo attempt $COMMJOB_ATTEMPT; echo broken >&2; exit 42'
                """).run();

        assertThat(result.out().lines()).as("%s", result).containsExactly("attempt 0", "gone", "attempt 1");
        assertThat(result.err())
                .contains("the command of pod local-worker-0 (node localhost, rank 0) exited with code 42");
        assertThat(result.exitCode()).isEqualTo(42);
    }

    @Test
    void aJobThatDoesNotAskForItStartsNothing() {
        Result result = Command.commjob()
                .with(words("run --shared-memory 1Mi -- bash -c"))
                .with("\"$COMMJOB_DIR/bin/commjob-rsh\" local-worker-0 echo started")
                .run();

        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("commands can be started only in a job with launch Once");
        assertThat(result.exitCode()).isEqualTo(255);
    }

    @Test
    @Tag("slow")
    void aStoppedJobKeepsItsRemoteCommandsWhileItsCommandSaves() {
        try (Running job = twoPods("--launch once", """
                ssh -n local-worker-1 'trap "echo remote saved; exit" USR1; trap "echo remote stopped" TERM
                    echo ready; while :; do sleep 0.1 & wait $!; done' &
                trap 'ssh -n local-worker-1 echo still served; kill -USR1 $!; wait; exit' TERM
                wait
                """).start()) {
            job.awaitOutput("^ready");
            job.signal("TERM");

            Result result = job.finish();
            assertThat(result.out().lines()).as("%s", result).containsExactly("ready", "still served", "remote saved");
            assertThat(result.exitCode()).isEqualTo(143);
        }
    }

    @Test
    @Tag("slow")
    void aLostSidecarIsTheCauseAndEndsItsCommands() {
        try (Running job = twoPods("--launch once", "ssh -n local-worker-1 'echo ready; sleep 600'")
                .start()) {
            job.awaitOutput("^ready");
            job.handle()
                    .children()
                    .filter(child ->
                            Processes.variable(child.pid(), "COMMJOB_POD_INDEX").equals("1"))
                    .forEach(ProcessHandle::destroyForcibly);

            Result result = job.finish();
            assertThat(result.err()).contains("the job failed: the sidecar of pod local-worker-1");
            assertThat(result.exitCode()).isEqualTo(1);
        }
    }

    @Test
    @Tag("slow")
    void aCommandThatLeavesTheOtherPodsIdleGetsAWarning() {
        Result result = twoPods("--launch once", "echo alone").run().succeeded();

        assertThat(result.out().lines()).containsExactly("alone");
        assertThat(result.err()).contains("commjob: the command started nothing in the job's other pods");
    }
}
