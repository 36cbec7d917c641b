package io.commjob.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One life of a sidecar's process, with what the kubelet and the operator would do: probe it and poll its status. */
final class LocalSidecar {
    private static final Duration RETRY = Duration.ofMillis(10);
    private static final Duration SIGN_OF_WORK = Duration.ofMillis(20);
    private static final int MAX_BUSY_MISSES = 30;

    private final LocalPodFactory.Pod pod;
    private final Runnable onChange;
    private final Process process;
    private final Thread logReader;
    private volatile @Nullable Ports ports;
    private volatile @Nullable AttemptStatus status;
    private volatile String lastWords = "";
    private volatile boolean foundFrozen;

    LocalSidecar(LocalPodFactory.Pod pod, Console console, Runnable onChange) throws IOException {
        this.pod = pod;
        this.onChange = onChange;
        Files.deleteIfExists(pod.settings().directory().ports());
        process = pod.sidecar().start();
        logReader = Thread.ofPlatform().daemon().start(() -> readLog(console));
        Thread.startVirtualThread(this::follow);
    }

    /** Null until it is ready. */
    @Nullable
    Ports ports() {
        return ports;
    }

    @Nullable
    AttemptStatus status() {
        return status;
    }

    boolean isAlive() {
        return process.isAlive();
    }

    boolean wasFrozen() {
        return foundFrozen;
    }

    /** Why it ended, as far as it said. */
    String obituary() throws InterruptedException {
        logReader.join(Duration.ofSeconds(1));
        return "exited with code " + process.exitValue() + (lastWords.isEmpty() ? "" : ": " + lastWords);
    }

    void terminate() {
        process.toHandle().destroy();
    }

    /** Gives it a moment to obey {@link #terminate}. */
    void kill(Duration patience) throws InterruptedException {
        if (!process.waitFor(patience)) {
            process.toHandle().destroyForcibly();
            process.waitFor(10, TimeUnit.SECONDS);
        }
        logReader.join(Duration.ofSeconds(1));
    }

    private void readLog(Console console) {
        try (BufferedReader log = process.inputReader(UTF_8)) {
            for (String line = log.readLine(); line != null; line = log.readLine()) {
                console.sidecarSaid(pod.name(), line);
                if (!line.isBlank() && !Character.isWhitespace(line.charAt(0))) {
                    lastWords = line;
                }
            }
            process.waitFor();
        } catch (IOException | InterruptedException e) {
            // The process is gone all the same.
        }
        onChange.run();
    }

    private void follow() {
        try {
            while (process.isAlive()) {
                try {
                    poll();
                } catch (IOException | ControlException notYetOrNoLonger) {
                    Thread.sleep(RETRY);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void poll() throws IOException {
        Ports bound = ports;
        if (bound == null) {
            Ports read = Json.read(Files.readAllBytes(pod.settings().directory().ports()), Ports.class);
            ports = read;
            Thread.startVirtualThread(() -> probe(new SidecarClient(read.http())));
        } else {
            AttemptStatus last = status;
            String path = HttpApi.statusAfter(last == null ? -1 : last.revision());
            status = AttemptStatus.parse(new SidecarClient(bound.http()).get(path, HttpApi.LONG_POLL.multipliedBy(2)));
        }
        onChange.run();
    }

    /**
     * Two misses rather than one long one, so that a pause of this process is not held against the sidecar. One that
     * is still computing is only short of processor time, and gets many more.
     */
    private void probe(SidecarClient client) {
        Duration tenth = pod.settings().timeouts().peer().dividedBy(10);
        try {
            int misses = 0;
            int stillMisses = 0;
            while (stillMisses < 2 && misses < MAX_BUSY_MISSES) {
                if (misses == 0) {
                    Thread.sleep(tenth);
                }
                Duration before = cpuTime();
                boolean answered = answers(client, tenth.multipliedBy(4));
                if (!process.isAlive()) {
                    return;
                }
                misses = answered ? 0 : misses + 1;
                stillMisses = answered || cpuTime().minus(before).compareTo(SIGN_OF_WORK) >= 0 ? 0 : stillMisses + 1;
            }
            foundFrozen = true;
            process.toHandle().destroyForcibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private Duration cpuTime() {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    private static boolean answers(SidecarClient client, Duration timeout) {
        try {
            client.get(HttpApi.LIVE, timeout);
            return true;
        } catch (IOException e) {
            // A refused connection is a death, which is noticed anyway.
            return e instanceof SocketException;
        }
    }
}
