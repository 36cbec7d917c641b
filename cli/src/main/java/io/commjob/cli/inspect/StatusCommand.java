package io.commjob.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code commjob status}. */
@Command(name = "status", description = "Shows what each rank of a job is doing, and which rank others wait for.")
public final class StatusCommand implements Callable<Integer> {
    @Mixin
    private ReportSource target = new ReportSource();

    @Option(names = "--json", description = "Prints one JSON object in place of the tables.")
    private boolean json;

    @Override
    public Integer call() throws InterruptedException {
        JobReport report = target.fetch(HttpApi.RANKS);
        System.out.println(json ? new String(Json.write(report), UTF_8) : StatusText.of(report));
        return 0;
    }
}
