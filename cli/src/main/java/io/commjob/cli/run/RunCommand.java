package io.commjob.cli.run;

import io.commjob.cli.common.LocalFailures;
import io.commjob.lifecycle.plan.JobPlan;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code commjob run}. */
@Command(
        name = "run",
        description = "Runs a job on this machine, with processes in place of pods.",
        customSynopsis = {"commjob run [OPTIONS] -f FILE", "       commjob run [OPTIONS] -- COMMAND..."},
        sortOptions = false)
public final class RunCommand implements Callable<Integer> {
    @Mixin
    private JobFlags job = new JobFlags();

    @Option(names = "--prefix", description = "Starts each line of output with its rank.")
    private boolean prefix;

    @Option(
            names = {"-v", "--verbose"},
            description = "Also prints the sidecars' logs.")
    private boolean verbose;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Signals signals = Signals.listen();
        JobPlan plan = job.plan();
        Duration maxBackOff = job.maxBackOff();
        Installation installation = Installation.find();
        Console console = new Console(verbose);
        job.warnings().forEach(console::message);
        AppContainer.warnings(plan).forEach(console::message);
        LocalFailures.forget(plan.name());
        try (JobDirectory jobDirectory = new JobDirectory(plan, installation, console)) {
            LocalPodFactory podFactory = new LocalPodFactory(installation, jobDirectory, prefix);
            return new LocalJob(plan, job::scaledTo, jobDirectory, podFactory, console, maxBackOff).run(signals);
        }
    }
}
