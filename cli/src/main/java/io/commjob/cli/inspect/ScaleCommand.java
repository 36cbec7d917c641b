package io.commjob.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.UserError;
import io.commjob.control.support.AtomicFiles;
import io.commjob.crds.Limits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code commjob scale}. */
@Command(name = "scale", description = "Changes how many pods a job's elastic role aims for.")
public final class ScaleCommand implements Callable<Integer> {
    @Mixin
    private TargetJob target = new TargetJob();

    @Option(names = "--pods", paramLabel = "N", required = true, description = "The new number of pods.")
    private int pods;

    @Override
    public Integer call() throws InterruptedException {
        Optional<LocalJobs.Entry> local = target.local();
        try {
            if (local.isPresent()) {
                scaleLocalJob(local.get());
            } else {
                scaleOnCluster();
            }
        } catch (IOException e) {
            throw new UserError("cannot scale job " + target.name() + ": " + e, e);
        }
        System.out.println("job " + target.name() + " now aims for " + pods + (pods == 1 ? " pod" : " pods"));
        return 0;
    }

    private void scaleLocalJob(LocalJobs.Entry job) throws IOException {
        LocalJobs.Scaling scaling = job.scaling();
        if (scaling == null) {
            throw new UserError(Limits.NOT_ELASTIC_MESSAGE + "; start it with --min-pods");
        }
        if (pods < scaling.min() || pods > scaling.max() || pods % scaling.step() != 0) {
            throw new UserError("--pods must be from the job's minPods, " + scaling.min() + ", to " + scaling.max()
                    + (scaling.step() == 1 ? "" : ", and a multiple of " + scaling.step()) + ", not " + pods);
        }
        AtomicFiles.write(Path.of(scaling.file()), String.valueOf(pods).getBytes(UTF_8));
    }

    private void scaleOnCluster() throws IOException, InterruptedException {
        try {
            target.kubectl().get("commjobs.commjob.io", target.name());
        } catch (UserError e) {
            throw target.notFound(e);
        }
        target.kubectl().run("scale", "commjobs.commjob.io/" + target.name(), "--replicas=" + pods);
    }
}
