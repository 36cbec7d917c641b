package io.commjob.cli.run;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.UserError;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Ports;
import io.commjob.control.support.MessageFormat;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.Snapshot;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** The operator's loop for one job on this machine: observe the pods, decide by the same rules, and act. */
final class LocalJob {
    private static final Duration MAX_SLEEP = Duration.ofSeconds(1);

    /** For a launcher to kill its ranks when their grace period ends, and to exit. */
    private static final Duration EXIT_MARGIN = Duration.ofMillis(500);

    private final LocalPodFactory podFactory;
    private final JobPlan job;
    private final JobDirectory jobDirectory;
    private final Console console;
    private final Duration maxBackOff;
    private final StatusPrinter printer;
    private final ReportSelector reports = new ReportSelector();
    private final Map<Integer, LocalPod> pods = new TreeMap<>();
    private final Semaphore changes = new Semaphore(0);
    private final JobSignals signals = new JobSignals(changes::release);
    private LocalJobs.@Nullable Entry registered;

    LocalJob(JobPlan job, JobDirectory jobDirectory, LocalPodFactory podFactory, Console console, Duration maxBackOff) {
        this.maxBackOff = maxBackOff;
        this.podFactory = podFactory;
        this.job = job;
        this.jobDirectory = jobDirectory;
        this.console = console;
        this.printer = new StatusPrinter(console);
    }

    /** Returns the exit code, when no process of the job is left. */
    int run(Signals source) throws InterruptedException {
        source.handleWith(signals::onSignal);
        var _ = console.outClosed().thenRun(() -> signals.stop(Signals.SIGPIPE));
        try {
            Decision outcome;
            try {
                outcome = supervise();
                finish();
            } finally {
                removePods();
            }
            return outcome == null ? signals.exitCode() : printer.printOutcome(outcome);
        } catch (IOException e) {
            throw new UserError("cannot run the job: " + e.getMessage(), e);
        } finally {
            console.flush();
        }
    }

    /** Returns the decision that ends the job, or null if the user has stopped the job. */
    private @Nullable Decision supervise() throws IOException, InterruptedException {
        CommJobStatus status = null;
        while (signals.stops() == 0) {
            List<PodState> states = new ArrayList<>();
            for (LocalPod pod : pods.values()) {
                states.add(pod.check());
            }
            var report = reports.latest(pods, status == null ? 0 : status.attempt());
            Decision decision =
                    Lifecycle.decide(new Snapshot(job, 0, status, states, report, null), Instant.now(), maxBackOff);
            boolean changed = !decision.status().equals(status);
            status = decision.status();
            if (status.phase() != Phase.SUCCEEDED) {
                signals.forward(pods.values(), status);
            }
            if (signals.stops() > 0) {
                break;
            }
            printer.observe(status);
            if (requireNonNull(status.phase()).terminal()) {
                return decision;
            }
            act(decision);
            if (!changed) {
                awaitChange(decision.wakeAt());
            }
        }
        console.message("stopping the job; interrupt again to kill its ranks");
        return null;
    }

    private void act(Decision decision) throws IOException, InterruptedException {
        for (PodState state : decision.delete()) {
            LocalPod pod = pods.remove(state.index());
            if (pod != null) {
                pod.kill();
                jobDirectory.removePod(pod.directory());
            }
        }
        // Build every pod before starting any, so that an error in the last role starts nothing.
        List<LocalPodFactory.Pod> wanted = new ArrayList<>();
        for (PodPlan plan : decision.create()) {
            wanted.add(podFactory.pod(plan, decision.status().attempt()));
        }
        for (LocalPodFactory.Pod pod : wanted) {
            pods.put(pod.plan().index(), new LocalPod(pod, console, changes::release));
        }
        LocalPod first = pods.get(0);
        Ports coordinator = first == null ? null : first.sidecar().ports();
        CommJobStatus status = decision.status();
        var entry = new LocalJobs.Entry(
                job.name(),
                ProcessHandle.current().pid(),
                coordinator == null ? 0 : coordinator.http(),
                status.attempt(),
                decision.coordinator() == null ? status.message() : null);
        if (!entry.equals(registered)) {
            registered = entry;
            jobDirectory.register(entry);
        }
        if (coordinator != null && decision.coordinator() != null) {
            for (LocalPod pod : pods.values()) {
                pod.setOrder(decision.order(coordinator.control()));
            }
        }
    }

    /** Tells the pods to end, and waits for the grace period of the ranks that still run. */
    private void finish() throws IOException, InterruptedException {
        Duration grace = job.roles().stream()
                .map(RolePlan::gracePeriod)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        // An order waits for its sidecar, which may have to be restarted first. A signal needs none.
        Instant deadline = Instant.now().plus(grace).plus(job.peerTimeout().multipliedBy(2));
        for (LocalPod pod : pods.values()) {
            pod.resume();
        }
        boolean signalled = false;
        printer.beginWait();
        while (signals.stops() < 2 && Instant.now().isBefore(deadline)) {
            if (signals.stops() > 0 && !signalled) {
                signalled = true;
                deadline = Instant.now().plus(grace).plus(EXIT_MARGIN);
                pods.values().forEach(pod -> pod.signal(signals.stopSignal()));
            }
            signals.forward(pods.values(), null);
            for (LocalPod pod : pods.values()) {
                if (!signalled) {
                    pod.setOrder(new Order.Finish());
                    pod.check();
                }
            }
            List<String> running = pods.values().stream()
                    .filter(LocalPod::launcherIsAlive)
                    .map(LocalPod::name)
                    .toList();
            if (running.isEmpty()) {
                return;
            }
            printer.waitingFor("for the ranks of " + MessageFormat.list(running) + " to stop");
            awaitChange(deadline);
        }
    }

    private void removePods() throws InterruptedException {
        pods.values().forEach(pod -> pod.sidecar().terminate());
        for (LocalPod pod : pods.values()) {
            pod.kill();
        }
        for (LocalPod pod : pods.values()) {
            boolean written = false;
            while (!written) {
                written = pod.awaitOutput(Duration.ofSeconds(1)) || signals.stops() > 0;
            }
        }
    }

    private void awaitChange(@Nullable Instant latest) throws InterruptedException {
        Duration sleep = latest == null ? MAX_SLEEP : Duration.between(Instant.now(), latest);
        if (changes.tryAcquire(Math.clamp(sleep.toMillis(), 1, MAX_SLEEP.toMillis()), MILLISECONDS)) {
            changes.drainPermits();
        }
    }
}
