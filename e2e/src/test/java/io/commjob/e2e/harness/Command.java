package io.commjob.e2e.harness;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A program to run with a deadline. */
public final class Command {
    /** The UID and GID of {@link #asUnprivilegedUser()}. */
    private static final String NOBODY = "65534";

    private final ProcessBuilder builder;
    private String input = "";
    private Duration deadline = Duration.ofMinutes(2);
    private boolean leavesNothing;

    private Command(List<String> words) {
        builder = new ProcessBuilder(new ArrayList<>(words));
    }

    public static Command of(String... words) {
        return new Command(List.of(words));
    }

    /** {@code dist/bin/commjob}, which must {@linkplain #leavingNothing() leave nothing behind}. */
    public static Command commjob(String... arguments) {
        return of(Repository.DIST.resolve("bin/commjob").toString())
                .with(arguments)
                .leavingNothing();
    }

    /** Appends arguments. */
    public Command with(String... arguments) {
        return with(List.of(arguments));
    }

    public Command with(List<String> arguments) {
        builder.command().addAll(arguments);
        return this;
    }

    /** The working directory; by default an empty one that every user may write to. */
    public Command in(Path directory) {
        builder.directory(directory.toFile());
        return this;
    }

    public Command env(String name, String value) {
        builder.environment().put(name, value);
        return this;
    }

    public Command emptyEnvironment() {
        builder.environment().clear();
        return this;
    }

    /** Drops root, if the tests have it. The program must lie where every user can read it. */
    public Command asUnprivilegedUser() {
        if (Prerequisite.isRoot()) {
            builder.command().addAll(0, List.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"));
        }
        return this;
    }

    public Command input(String text) {
        input = text;
        return this;
    }

    /** How long each wait for the program may take; two minutes by default. */
    public Command deadline(Duration limit) {
        deadline = limit;
        return this;
    }

    /** Fails the test if a process or a file in shared memory outlives the program. */
    public Command leavingNothing() {
        leavesNothing = true;
        return this;
    }

    public Running start() {
        return new Running(builder, input, deadline, leavesNothing);
    }

    public Result run() {
        try (Running running = start()) {
            return running.finish();
        }
    }

    /** The standard output of a program that must succeed. */
    public String output() {
        return run().succeeded().out();
    }
}
