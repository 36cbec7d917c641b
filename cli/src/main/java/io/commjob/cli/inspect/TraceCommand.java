package io.commjob.cli.inspect;

import io.commjob.cli.common.UserError;
import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code commjob trace}. */
@Command(name = "trace", description = "Saves each rank's recent calls as a file that Perfetto opens.")
public final class TraceCommand implements Callable<Integer> {
    @Mixin
    private ReportSource target = new ReportSource();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to save it (default: NAME.trace.json); - is standard output.")
    private @Nullable String output;

    @Override
    public Integer call() throws InterruptedException {
        JobReport report = target.fetch(HttpApi.TRACE);
        String file = output == null ? target.name() + ".trace.json" : output;
        try (OutputStream out =
                file.equals("-") ? new FileOutputStream(FileDescriptor.out) : Files.newOutputStream(Path.of(file))) {
            out.write(TraceFile.of(report));
        } catch (IOException e) {
            throw new UserError("cannot write " + file + ": " + e, e);
        }
        long calls = report.pods().stream()
                .flatMap(pod -> pod.ranks().stream())
                .mapToLong(rank -> rank.recentCalls().size())
                .sum();
        String missing = report.silent().isEmpty() ? "" : "; no answer from " + String.join(", ", report.silent());
        System.err.println(
                "commjob: wrote " + calls + " calls to " + (file.equals("-") ? "standard output" : file) + missing);
        return 0;
    }
}
