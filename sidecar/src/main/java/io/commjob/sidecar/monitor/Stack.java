package io.commjob.sidecar.monitor;

import static java.util.stream.Collectors.joining;

import io.commjob.control.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The threads of one rank, with the main one last. Each has its innermost frame first. */
public record Stack(List<List<Frame>> threads) {
    private static final int MAX_FRAME_CHARS = 300;
    private static final Pattern FRAME = Pattern.compile(" {2}File \"(.*)\", line (\\S+) in (.*)");

    private static final Pattern RUNTIME_FILE = Pattern.compile(
            "^<frozen |/lib(64)?/python3[.0-9]*t?/(?!(site|dist)-packages/)|(-packages|/python)/(torch|commjob)/");
    private static final Pattern RUNTIME_FUNCTION =
            Pattern.compile("^(java|javax|jdk|sun|io\\.commjob\\.(client|channel))\\.");
    private static final Pattern INSTALLED_FILE = Pattern.compile("/(site|dist)-packages/");

    /** One line of a stack. */
    public record Frame(String file, String line, String function) {
        /** Of the language, of PyTorch or of our client. */
        boolean isRuntime() {
            return RUNTIME_FILE.matcher(file).find()
                    || RUNTIME_FUNCTION.matcher(function).find();
        }

        boolean isUsers() {
            return !isRuntime() && !INSTALLED_FILE.matcher(file).find();
        }

        String text() {
            return Text.printable(Text.clip(file + ":" + line + " in " + function, MAX_FRAME_CHARS));
        }
    }

    static Stack parse(List<String> lines) {
        List<List<Frame>> threads = new ArrayList<>();
        for (String line : lines) {
            Matcher frame = FRAME.matcher(line);
            if (line.startsWith("Thread") || line.startsWith("Current thread")) {
                threads.add(new ArrayList<>());
            } else if (frame.matches() && !threads.isEmpty()) {
                threads.getLast().add(new Frame(frame.group(1), frame.group(2), frame.group(3)));
            }
        }
        threads.removeIf(List::isEmpty);
        return new Stack(threads);
    }

    /** The innermost line of the user's own code. If all of that is installed as a package, the innermost of any package. */
    Optional<String> location() {
        return Stream.concat(frames().filter(Frame::isUsers), frames().filter(frame -> !frame.isRuntime()))
                .findFirst()
                .map(Frame::text);
    }

    /** The main thread, and each other one that is in the user's code. Idle helpers would make equal ranks differ. */
    String text() {
        Stream<String> others = threads.reversed().stream()
                .skip(1)
                .filter(thread -> thread.stream().anyMatch(Frame::isUsers))
                .map(thread -> "another thread:\n" + text(thread))
                .distinct()
                .sorted();
        return Stream.concat(threads.reversed().stream().limit(1).map(Stack::text), others)
                .collect(joining("\n"));
    }

    private Stream<Frame> frames() {
        return threads.reversed().stream().flatMap(List::stream);
    }

    private static String text(List<Frame> thread) {
        return thread.stream().map(frame -> "  " + frame.text()).collect(joining("\n"));
    }
}
