package io.commjob.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.cli.common.LocalFailures;
import io.commjob.cli.common.SidecarClient;
import io.commjob.control.settings.Ports;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** One sidecar process. It is probed for liveness as by the kubelet, and polled for status as by the operator. */
final class LocalSidecar {
    private static final Duration RETRY_DELAY = Duration.ofMillis(10);
    private static final Duration FAILURE_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration MIN_START_PROBE = Duration.ofSeconds(1);

    private final LocalPodFactory.Pod pod;
    private final Runnable onChange;
    private final Process process;
    private final Thread logReader;
    private volatile @Nullable Ports ports;
    private volatile @Nullable AttemptStatus status;
    private volatile String lastLogLine = "";
    private volatile boolean foundFrozen;

    LocalSidecar(LocalPodFactory.Pod pod, Console console, Runnable onChange) throws IOException {
        this.pod = pod;
        this.onChange = onChange;
        Files.deleteIfExists(pod.settings().directory().ports());
        process = pod.sidecar().start();
        logReader = Thread.ofPlatform().daemon().start(() -> readLog(console));
        Thread.startVirtualThread(this::pollUntilExit);
        Thread.startVirtualThread(this::probe);
    }

    /** Null until it is ready. */
    @Nullable Ports ports() {
        return ports;
    }

    @Nullable AttemptStatus status() {
        return status;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean wasFrozen() {
        return foundFrozen;
    }

    /** Its exit code and its last log line. */
    String exitDescription() throws InterruptedException {
        logReader.join(Duration.ofSeconds(1));
        return "exited with code " + process.exitValue() + (lastLogLine.isEmpty() ? "" : ": " + lastLogLine);
    }

    void resume() {
        Signals.send(process, Signals.SIGCONT);
    }

    void terminate() {
        process.toHandle().destroy();
    }

    /** Waits up to the timeout for it to exit after {@link #terminate}, and then kills it. */
    void kill(Duration timeout) throws InterruptedException {
        if (!process.waitFor(timeout)) {
            process.toHandle().destroyForcibly();
            process.waitFor(Duration.ofSeconds(10));
        }
        logReader.join(Duration.ofSeconds(1));
    }

    private void readLog(Console console) {
        try (BufferedReader log = process.inputReader(UTF_8)) {
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                console.printSidecarLog(pod.name(), line);
                if (!line.isBlank() && !Character.isWhitespace(line.charAt(0))) {
                    lastLogLine = line;
                }
            }
            process.waitFor();
        } catch (IOException | InterruptedException e) {
            // The process has ended either way.
        }
        onChange.run();
    }

    private void pollUntilExit() {
        while (process.isAlive()) {
            try {
                poll();
            } catch (IOException | ControlException notYetOrNoLonger) {
                LockSupport.parkNanos(RETRY_DELAY.toNanos());
            }
        }
    }

    private void poll() throws IOException {
        Ports bound = ports;
        if (bound == null) {
            ports = Json.read(Files.readAllBytes(pod.settings().directory().ports()), Ports.class);
        } else {
            AttemptStatus last = status;
            String path = HttpApi.statusAfter(last == null ? -1 : last.revision());
            AttemptStatus next =
                    AttemptStatus.parse(new SidecarClient(bound.http()).get(path, HttpApi.LONG_POLL.multipliedBy(2)));
            if (next.state() == AttemptStatus.State.FAILED
                    && (last == null || last.attempt() != next.attempt() || last.state() != next.state())) {
                keepFailure(bound);
            }
            status = next;
        }
        onChange.run();
    }

    /** Before the failure is seen, which may end the sidecar. */
    private void keepFailure(Ports bound) {
        try {
            byte[] record = new SidecarClient(bound.http(), pod.token()).get(HttpApi.FAILURE, FAILURE_TIMEOUT);
            LocalFailures.keep(pod.settings().jobName(), record);
        } catch (IOException none) {
            // Only the coordinator has one, and the user may have no home folder.
        }
    }

    private void probe() {
        Duration interval = pod.settings().timeouts().peer().dividedBy(10);
        LivenessHistory history = new LivenessHistory();
        boolean answered = true;
        while (!history.frozen()) {
            if (answered) {
                LockSupport.parkNanos(interval.toNanos());
            }
            Duration before = cpuTime();
            answered = answers(interval.multipliedBy(4));
            if (!process.isAlive()) {
                return;
            }
            history.add(answered, cpuTime().minus(before));
        }
        foundFrozen = true;
        process.toHandle().destroyForcibly();
    }

    private Duration cpuTime() {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    private boolean answers(Duration timeout) {
        Ports bound = ports;
        if (bound == null) {
            LockSupport.parkNanos(Math.max(timeout.toNanos(), MIN_START_PROBE.toNanos()));
            return ports != null;
        }
        try {
            new SidecarClient(bound.http()).get(HttpApi.LIVE, timeout);
            return true;
        } catch (IOException e) {
            // A refused connection means that the process has exited, which is handled elsewhere.
            return e instanceof SocketException;
        }
    }
}
