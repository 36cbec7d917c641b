package io.commjob.e2e.layout;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The JVM ignores a compile command that matches no method, so a rename would silently make a program slower. */
class JvmOptionsTest {
    /** Every method of the product, its libraries and java.util, as {@code package.Class::method}. */
    private static final List<String> METHODS = new ArrayList<>();

    @BeforeAll
    static void listMethods() throws IOException {
        for (String module : matches("<module>(.+)</module>", Repository.read("pom.xml"))) {
            addMethodsIn(Repository.ROOT.resolve(module, "target/classes"));
        }
        addMethodsIn(Path.of(URI.create("jrt:/java.base/java/util")));
        for (Path jar : files(Repository.ROOT.resolve("dist/lib/sidecar"), ".jar")) {
            if (!jar.getFileName().toString().startsWith("commjob-")) {
                try (FileSystem library = FileSystems.newFileSystem(jar)) {
                    addMethodsIn(library.getPath("/"));
                }
            }
        }
    }

    private static void addMethodsIn(Path folder) throws IOException {
        for (Path file : files(folder, ".class")) {
            ClassModel type = ClassFile.of().parse(file);
            String name = type.thisClass().asInternalName().replace('/', '.');
            type.methods()
                    .forEach(method ->
                            METHODS.add(name + "::" + method.methodName().stringValue()));
        }
    }

    static List<Path> optionFiles() throws IOException {
        return files(Repository.ROOT.resolve("packaging"), ".options");
    }

    @ParameterizedTest
    @MethodSource("optionFiles")
    void namesOnlyMethodsThatExist(Path file) throws IOException {
        List<String> patterns =
                new ArrayList<>(matches("(?m)^-XX:CompileCommand=\\w+,([^,\\n]+)", Files.readString(file)));
        patterns.add(Files.readAllLines(file).getLast() + "::main");

        assertThat(patterns)
                .filteredOn(pattern -> !exists(pattern))
                .as("match no method")
                .isEmpty();
    }

    private static boolean exists(String pattern) {
        String regex = Pattern.quote(pattern).replace("*", "\\E.*\\Q");
        return METHODS.stream().anyMatch(Pattern.compile(regex).asMatchPredicate());
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    private static List<Path> files(Path folder, String suffix) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(file -> file.toString().endsWith(suffix)).toList();
        }
    }
}
