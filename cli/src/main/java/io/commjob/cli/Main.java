package io.commjob.cli;

import io.commjob.cli.bench.BenchCommand;
import io.commjob.cli.common.UserError;
import io.commjob.cli.convert.ConvertCommand;
import io.commjob.cli.doctor.DoctorCommand;
import io.commjob.cli.inspect.ScaleCommand;
import io.commjob.cli.inspect.StacksCommand;
import io.commjob.cli.inspect.StatusCommand;
import io.commjob.cli.inspect.TraceCommand;
import io.commjob.cli.run.RunCommand;
import io.commjob.client.CommJobException;
import io.commjob.control.support.ControlException;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobReader;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code commjob} command. */
@Command(
        name = "commjob",
        description = "Runs, measures and inspects communication jobs.",
        version = "commjob 0.2.0",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT)
public final class Main {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            RunCommand.class,
            ConvertCommand.class,
            BenchCommand.class,
            StatusCommand.class,
            TraceCommand.class,
            StacksCommand.class,
            ScaleCommand.class,
            DoctorCommand.class);

    private Main() {}

    public static void main(String[] arguments) {
        String first = arguments.length == 0 ? "" : arguments[0];
        if (first.equals("run")) {
            Thread.ofPlatform().name("preload").daemon().start(() -> JobReader.preload());
        }
        System.exit(commandLine(first).execute(arguments));
    }

    /** If the first argument names a subcommand, it has only that one, since reading the others' options would take 0.1 s. */
    public static CommandLine commandLine(String first) {
        List<Class<?>> named = SUBCOMMANDS.stream()
                .filter(type -> type.getAnnotation(Command.class).name().equals(first))
                .toList();
        CommandLine commandLine = new CommandLine(new Main());
        (named.isEmpty() ? SUBCOMMANDS : named).forEach(commandLine::addSubcommand);
        commandLine
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((error, _) -> printUsageError(error))
                .setExecutionExceptionHandler(Main::failed);
        // Arguments after the rank's program belong to that program, with or without "--".
        Optional.ofNullable(commandLine.getSubcommands().get("run")).ifPresent(run -> run.setStopAtPositional(true));
        return commandLine;
    }

    private static int printUsageError(ParameterException error) {
        CommandLine command = error.getCommandLine();
        command.getErr()
                .printf(
                        "commjob: %s (see %s --help)%n",
                        error.getMessage(), command.getCommandSpec().qualifiedName());
        return CommandLine.ExitCode.USAGE;
    }

    /** Any other exception is a bug, and keeps its stack trace. */
    private static int failed(Exception failure, CommandLine command, ParseResult parsed) throws Exception {
        if (failure instanceof UserError
                || failure instanceof InvalidJobException
                || failure instanceof ControlException
                || failure instanceof CommJobException) {
            command.getErr().println("commjob: " + failure.getMessage());
            return CommandLine.ExitCode.SOFTWARE;
        }
        throw failure;
    }
}
