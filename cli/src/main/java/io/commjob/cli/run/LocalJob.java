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
import io.commjob.lifecycle.Members;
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
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's loop for one job on this machine: observe the pods, decide by the same rules, and act. */
final class LocalJob {
    private static final Duration MAX_SLEEP = Duration.ofSeconds(1);

    /** For a launcher to kill its ranks when their grace period ends, and to exit. */
    private static final Duration EXIT_MARGIN = Duration.ofMillis(500);

    private final LocalPodFactory podFactory;
    private final IntFunction<JobPlan> scaledTo;
    private final JobDirectory jobDirectory;
    private final Console console;
    private final Duration maxBackOff;
    private final StatusPrinter printer;
    private final ReportSelector reports = new ReportSelector();
    private final Map<Integer, LocalPod> pods = new TreeMap<>();
    private final Semaphore changes = new Semaphore(0);
    private final JobSignals signals = new JobSignals(changes::release);
    /** Those that the job no longer needs, while their ranks have their grace period. */
    private final Map<Integer, LocalPod> leaving = new TreeMap<>();

    private JobPlan job;
    private LocalJobs.@Nullable Entry registered;

    LocalJob(
            JobPlan job,
            IntFunction<JobPlan> scaledTo,
            JobDirectory jobDirectory,
            LocalPodFactory podFactory,
            Console console,
            Duration maxBackOff) {
        this.scaledTo = scaledTo;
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
            followScale();
            removeLeavers();
            List<PodState> states = new ArrayList<>();
            for (LocalPod pod : pods.values()) {
                states.add(pod.check());
            }
            var report = status == null ? null : reports.latest(members(status), status.attempt());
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
            printer.observe(status, decision.events());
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

    private void followScale() {
        jobDirectory.wantedSize().ifPresent(size -> {
            if (job.elasticRole().filter(role -> role.pods() != size).isPresent()) {
                job = scaledTo.apply(size);
            }
        });
    }

    /** By their places in the attempt. */
    private Map<Integer, LocalPod> members(CommJobStatus status) {
        List<Integer> indexes = Members.of(job, status);
        Map<Integer, LocalPod> members = new TreeMap<>();
        for (int place = 0; place < indexes.size(); place++) {
            members.compute(place, (key, _) -> pods.get(indexes.get(key)));
        }
        return members;
    }

    private void act(Decision decision) throws IOException, InterruptedException {
        for (PodState state : decision.delete()) {
            LocalPod pod = pods.remove(state.index());
            if (pod != null) {
                pod.signal(Signals.SIGTERM);
                leaving.put(state.index(), pod);
            }
        }
        // Build every pod before starting any, so that an error in the last role starts nothing.
        List<LocalPodFactory.Pod> wanted = new ArrayList<>();
        for (PodPlan plan : decision.create()) {
            remove(leaving.remove(plan.index()));
            wanted.add(podFactory.pod(job, plan, decision.status()));
        }
        for (LocalPodFactory.Pod pod : wanted) {
            pods.put(pod.plan().index(), new LocalPod(pod, console, changes::release));
        }
        LocalPod first = members(decision.status()).get(0);
        Ports coordinator = first == null ? null : first.sidecar().ports();
        register(decision, coordinator);
        if (coordinator != null) {
            for (PodState state : decision.recipients()) {
                requireNonNull(pods.get(state.index())).setOrder(decision.orderFor(state, coordinator.control()));
            }
        }
        for (PodState state : decision.finished()) {
            requireNonNull(pods.get(state.index())).setOrder(new Order.Finish());
        }
    }

    private void register(Decision decision, @Nullable Ports coordinator) throws IOException {
        var entry = new LocalJobs.Entry(
                job.name(),
                ProcessHandle.current().pid(),
                coordinator == null ? 0 : coordinator.http(),
                decision.status().attempt(),
                decision.coordinator() == null ? decision.status().message() : null,
                podFactory.token(),
                job.elasticRole()
                        .map(role -> new LocalJobs.Scaling(
                                role.size().min(),
                                JobFlags.MAX_PODS - job.podCount() + role.pods(),
                                role.size().step(),
                                jobDirectory.sizeFile().toString()))
                        .orElse(null));
        if (!entry.equals(registered)) {
            registered = entry;
            jobDirectory.register(entry);
        }
    }

    /** As in a pod, the sidecar is stopped after the app, and stays until the other pods' ranks have stopped too. */
    private void removeLeavers() throws IOException, InterruptedException {
        for (var pod : Map.copyOf(leaving).entrySet()) {
            if (!pod.getValue().launcherIsAlive()) {
                pod.getValue().sidecar().terminate();
                if (!pod.getValue().sidecar().isAlive()) {
                    remove(leaving.remove(pod.getKey()));
                }
            }
        }
    }

    private void remove(@Nullable LocalPod pod) throws IOException, InterruptedException {
        if (pod != null) {
            pod.kill();
            jobDirectory.removePod(pod.directory());
        }
    }

    private List<LocalPod> allPods() {
        return Stream.concat(pods.values().stream(), leaving.values().stream()).toList();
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
            List<String> running = allPods().stream()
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
        allPods().forEach(pod -> pod.sidecar().terminate());
        for (LocalPod pod : allPods()) {
            pod.kill();
        }
        for (LocalPod pod : allPods()) {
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
