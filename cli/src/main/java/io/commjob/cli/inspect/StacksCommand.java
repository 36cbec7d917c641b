package io.commjob.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.cli.common.UserError;
import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code commjob stacks}. */
@Command(
        name = "stacks",
        description = "Prints the stack of every Python or Java rank, with equal ones grouped and the rarest first.")
public final class StacksCommand implements Callable<Integer> {
    @Mixin
    private ReportSource target = new ReportSource();

    @Option(names = "--json", description = "Prints one JSON object in place of the text.")
    private boolean json;

    @Override
    public Integer call() throws InterruptedException {
        JobReport report = target.fetch(HttpApi.STACKS);
        if (report.stacks() == null) {
            throw new UserError("no rank of job " + target.name() + " runs: "
                    + Objects.requireNonNullElse(report.status().waitingFor(), "it is between two attempts"));
        }
        System.out.println(json ? new String(Json.write(report), UTF_8) : StatusText.stacks(report));
        return 0;
    }
}
