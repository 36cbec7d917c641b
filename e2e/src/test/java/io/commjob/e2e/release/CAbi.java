package io.commjob.e2e.release;

import io.commjob.e2e.harness.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a program that was compiled against a build's {@code commjob.h} relies on. GCC computes every number. */
final class CAbi {
    /** The header says that fields may be appended to these, so their sizes are not promised. */
    private static final Set<String> EXTENSIBLE = Set.of("commjob_job", "commjob_pod");

    private CAbi() {}

    static List<String> of(Path root, Path scratch) throws IOException {
        Path inject = root.resolve("dist/inject");
        return Stream.of(symbols(inject.resolve("lib/libcommjob.so")), header(inject.resolve("include"), scratch))
                .flatMap(List::stream)
                .toList();
    }

    /** The {@code commjob_binding_} functions are private to the Python package, which ships its own library. */
    private static List<String> symbols(Path library) {
        String names = Tools.gnu("nm")
                .with("--dynamic", "--defined-only", "--just-symbols", library.toString())
                .output();
        String dynamic =
                Tools.gnu("readelf").with("--dynamic", library.toString()).output();
        return Stream.concat(
                        names.lines()
                                .filter(name -> !name.startsWith("_") && !name.startsWith("commjob_binding_"))
                                .map(name -> "symbol " + name),
                        find("\\(SONAME\\).*\\[(.*)]", dynamic).map(match -> "soname " + match.group(1)))
                .toList();
    }

    private static List<String> header(Path include, Path scratch) throws IOException {
        String header = Tools.gnu("gcc")
                .with("-E", "-P", "-dD", include.resolve("commjob.h").toString())
                .output();
        Path source = Files.writeString(scratch.resolve("abi.c"), """
                #include <commjob.h>
                #include <stdio.h>
                int main(void) {
                %s
                }
                """.formatted(String.join("\n", statements(header))));
        Path program = scratch.resolve("abi");
        Path prototypes = scratch.resolve("prototypes");
        Tools.gnu("gcc")
                .with("-I" + include, "-aux-info", prototypes.toString(), "-o", program.toString(), source.toString())
                .output();
        return Stream.concat(
                        Command.of(program.toString()).output().lines(),
                        find("/commjob\\.h:.*\\*/ (?:extern )?(.*?(\\w+) \\(.*?\\));", Files.readString(prototypes))
                                .map(match -> "function " + match.group(2) + ": " + match.group(1)))
                .toList();
    }

    /** C statements that print the header's constants and layouts. */
    private static List<String> statements(String header) {
        List<String> statements = new ArrayList<>();
        find("\\bCOMMJOB_\\w+", header)
                .map(MatchResult::group)
                .distinct()
                .filter(name -> !name.equals("COMMJOB_H"))
                .forEach(name -> statements.add(
                        // The version's value changes with each release.
                        name.contains("VERSION")
                                ? "puts(\"constant " + name + "\");"
                                : print("constant " + name + " = %lld", "(long long)" + name)));
        find("typedef\\b[^;{]*(?:\\{[^}]*}\\s*)?\\b(commjob_\\w+);", header)
                .map(match -> match.group(1))
                .filter(type -> !EXTENSIBLE.contains(type))
                .forEach(type -> statements.add(print("type " + type + ": %zu bytes", "sizeof(" + type + ")")));
        find("typedef struct[^;{]*\\{([^}]*)}\\s*(commjob_\\w+);", header)
                .forEach(struct -> find("(\\w[^;]*?(\\w+)(?:\\[\\w+])*);", struct.group(1))
                        .forEach(field -> statements.add(print(
                                "type " + struct.group(2) + ": " + field.group(1) + " at %zu",
                                "offsetof(" + struct.group(2) + ", " + field.group(2) + ")"))));
        return statements;
    }

    private static String print(String format, String value) {
        return "printf(\"" + format + "\\n\", " + value + ");";
    }

    private static Stream<MatchResult> find(String regex, String text) {
        return Pattern.compile(regex).matcher(text).results();
    }
}
