package io.commjob.e2e.release;

import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The subcommands, options and parameters of a build's {@code commjob}, from picocli's model. */
final class Flags {
    private Flags() {}

    static List<String> of(Path root) throws Exception {
        Path folder = root.resolve("dist/lib/cli");
        String main = Files.readAllLines(folder.resolve("jvm.options")).getLast();
        List<String> lines = new ArrayList<>();
        try (URLClassLoader loader = Jars.load(Jars.in(folder))) {
            describe(commandLineOf(loader.loadClass(main)).getCommandSpec(), lines);
        }
        return lines;
    }

    /** Release 0.1.0 names its subcommands in its annotation, and later ones add them as they start. */
    private static CommandLine commandLineOf(Class<?> main) throws ReflectiveOperationException {
        return main.getAnnotation(CommandLine.Command.class).subcommands().length > 0
                ? new CommandLine(main)
                : (CommandLine) main.getMethod("commandLine", String.class).invoke(null, "");
    }

    private static void describe(CommandSpec command, List<String> lines) {
        String name = command.qualifiedName();
        lines.add(name);
        command.positionalParameters()
                .forEach(parameter ->
                        lines.add("%s: %s words at position %s".formatted(name, parameter.arity(), parameter.index())));
        for (OptionSpec option : command.options()) {
            for (String flag : option.names()) {
                values(option).forEach(value -> lines.add(name + " " + flag + value));
            }
        }
        command.subcommands().values().forEach(subcommand -> describe(subcommand.getCommandSpec(), lines));
    }

    /** A label such as {@code tcp|shm|rdma} gives a line for each choice. */
    private static Stream<String> values(OptionSpec option) {
        if (option.arity().max() == 0) {
            return Stream.of(option.required() ? " (required)" : "");
        }
        Stream<String> values = option.paramLabel().contains("|")
                ? Stream.of(option.paramLabel().split("\\|"))
                : Stream.of("VALUE");
        return values.map(value -> " " + value + (option.required() ? " (required)" : ""));
    }
}
