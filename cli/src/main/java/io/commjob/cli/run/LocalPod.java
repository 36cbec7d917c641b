package io.commjob.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.MessageFormat;
import io.commjob.lifecycle.PodState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A sidecar and a launcher that share a folder. As in a pod, the sidecar is restarted and the launcher is not.
 *
 * <p>Use it from the main thread only: its processes are signalled when the thread that started them ends.
 */
final class LocalPod {
    private static final int MAX_SIDECAR_RESTARTS_PER_ORDER = 3;

    private final LocalPodFactory.Pod pod;
    private final Console console;
    private final Runnable onChange;
    private final Process launcher;
    private final List<Thread> output;
    private LocalSidecar sidecar;
    private @Nullable Order order;
    private PodState.@Nullable End end;
    private int sidecarRestarts;
    private boolean wasFrozen;

    LocalPod(LocalPodFactory.Pod pod, Console console, Runnable onChange) throws IOException {
        this.pod = pod;
        this.console = console;
        this.onChange = onChange;
        // The launcher first: a sidecar that is left alone would write into the folder while that is being removed.
        launcher = pod.launcher().start();
        sidecar = new LocalSidecar(pod, console, onChange);
        output = List.of(console.forwardOut(launcher.getInputStream()), console.forwardErr(launcher.getErrorStream()));
        var _ = launcher.onExit().thenRun(onChange);
    }

    String name() {
        return pod.name();
    }

    /** The launcher passes it on to the ranks. */
    void signal(int signal) {
        Signals.send(launcher, signal);
    }

    /** A stopped process could not act on a signal or an order. */
    void resume() {
        sidecar.resume();
        Signals.send(launcher, Signals.SIGCONT);
    }

    PodDirectory directory() {
        return pod.settings().directory();
    }

    LocalSidecar sidecar() {
        return sidecar;
    }

    /** Whether its sidecar has been killed for not answering since the last order. */
    boolean wasFrozen() {
        return wasFrozen || sidecar.wasFrozen();
    }

    /** {@code index} is its place in the attempt. */
    Cause frozenCause(int index) {
        PodShape shape = pod.settings().shape();
        int ranks = pod.settings().attempts().flexible() ? 0 : shape.ranks();
        String message = "the sidecar of %s was frozen, and has been killed"
                .formatted(MessageFormat.pod(pod.name(), AppContainer.NODE, shape.firstRank(), ranks));
        return Cause.ofPod(Cause.Kind.POD_UNREACHABLE, message, index, pod.name());
    }

    boolean launcherIsAlive() {
        return launcher.isAlive();
    }

    /** Restarts the sidecar if it has died, and returns the pod's state. */
    PodState check() throws IOException, InterruptedException {
        if (end == null && !launcher.isAlive()) {
            int code = launcher.exitValue();
            end = new PodState.End(code, "lost its launcher, which exited with code " + code, Instant.now());
            killOrphans();
        }
        if (end == null && !sidecar.isAlive()) {
            if (++sidecarRestarts > MAX_SIDECAR_RESTARTS_PER_ORDER) {
                throw new UserError(
                        "the sidecar of pod " + pod.name() + " cannot run; it " + sidecar.exitDescription());
            }
            wasFrozen |= sidecar.wasFrozen();
            sidecar = new LocalSidecar(pod, console, onChange);
        }
        boolean ready = sidecar.ports() != null;
        return PodState.local(pod.plan().index(), pod.name(), pod.attempt(), SidecarClient.LOOPBACK, ready, end);
    }

    void setOrder(Order next) throws IOException {
        if (!next.equals(order)) {
            boolean sameAttempt =
                    next instanceof Order.Run run && order instanceof Order.Run last && run.attempt() == last.attempt();
            if (!sameAttempt) {
                sidecarRestarts = 0;
                wasFrozen = false;
            }
            order = next;
            AtomicFiles.write(pod.settings().orderFile(), next.text().getBytes(UTF_8));
        }
    }

    /** Kills the pod's remaining processes. */
    void kill() throws InterruptedException {
        boolean orderly = !launcher.isAlive() && launcher.exitValue() == 0;
        launcher.toHandle().destroyForcibly();
        launcher.waitFor(Duration.ofSeconds(10));
        sidecar.kill(orderly ? pod.settings().timeouts().peer() : Duration.ZERO);
        if (!orderly) {
            killOrphans();
        }
    }

    /** Waits for a slow reader, such as a pager, as any program would. Returns false if the time ran out first. */
    boolean awaitOutput(Duration limit) throws InterruptedException {
        for (Thread stream : output) {
            if (!stream.join(limit)) {
                return false;
            }
        }
        return true;
    }

    /** Ranks die with their launcher, but their children do not. They are found by the pod's variable. */
    private void killOrphans() {
        killAllWith(PodDirectory.VARIABLE);
        if (pod.settings().mpi().launchOnce()) {
            killAllWith(PodDirectory.FIRST_POD_VARIABLE);
        }
    }

    private void killAllWith(String variable) {
        String entry = "\0" + variable + "=" + directory().root() + "\0";
        String latin1Entry = new String(entry.getBytes(UTF_8), ISO_8859_1);
        ProcessHandle.allProcesses()
                .filter(process ->
                        process.parent().filter(ProcessHandle.current()::equals).isEmpty())
                .filter(process -> ("\0" + environmentOf(process)).contains(latin1Entry))
                .forEach(ProcessHandle::destroyForcibly);
    }

    private static String environmentOf(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1);
        } catch (IOException goneOrNotOurs) {
            return "";
        }
    }
}
