package io.commjob.e2e.layout;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.FieldModel;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Compiles the offsets, sizes and flags of our native bindings against the libraries' own headers.
 *
 * <p>Each numeric constant of a binding becomes a C macro named {@code Class_FIELD}. One that has its C name, such as
 * {@code FI_EAGAIN}, is compared with that. Any other must appear in the library's file in {@code native-constants}: in
 * {@code SAME}, in {@code AT_LEAST} if it is a buffer's size, or in {@code OUR_CHOICE} if no header decides it.
 */
class NativeConstantsTest {
    private static final String MACROS = """
            #define _GNU_SOURCE
            #include <stddef.h>
            #define SAME(ours, theirs) _Static_assert((ours) == (long)(theirs), #ours " differs from " #theirs)
            #define AT_LEAST(ours, theirs) _Static_assert((ours) >= (long)(theirs), #ours " is below " #theirs)
            #define OUR_CHOICE(ours) SAME(ours, ours)
            """;
    private static final Pattern C_NAME = Pattern.compile("[A-Za-z]+_((?:FI|UCP|UCS)_\\w+)");

    /** A library, the toolchain that has its headers, and a pattern for our classes that bind it. */
    record Binding(String library, String toolchain, String classes) {}

    static final List<Binding> BINDINGS = List.of(
            new Binding("ucx", "build", "ucx/.*"),
            new Binding("libfabric", "libfabric-headers", "libfabric/.*"),
            new Binding("libc", "build", ".*/(Libc|Poller|RdmaPreflight)"));

    @ParameterizedTest
    @FieldSource("BINDINGS")
    void everyConstantMatchesTheHeaders(Binding binding, @TempDir Path folder) throws Exception {
        String checks = Repository.read("e2e/src/test/resources/native-constants/" + binding.library() + ".inc");
        StringBuilder definitions = new StringBuilder(MACROS);
        List<String> checksByName = new ArrayList<>();
        List<String> unchecked = new ArrayList<>();
        constants(binding).forEach((name, value) -> {
            definitions.append("#define %s (%dL)\n".formatted(name, value));
            Matcher cName = C_NAME.matcher(name);
            if (cName.matches()) {
                checksByName.add("SAME(%s, %s);\n".formatted(name, cName.group(1)));
            } else if (!Pattern.compile("(?m)^[A-Z_]+\\((\\w+, )?" + name + "\\b")
                    .matcher(checks)
                    .find()) {
                unchecked.add(name);
            }
        });
        assertThat(unchecked)
                .as("constants that %s.inc does not check", binding.library())
                .isEmpty();

        Path program =
                Files.writeString(folder.resolve("check.c"), definitions + checks + String.join("", checksByName));
        Path output = folder.resolve("output");
        String headers = Path.of(System.getenv("COMMJOB_TOOLS"), binding.toolchain(), "include")
                .toString();
        Process gcc = new ProcessBuilder(
                        "x86_64-conda-linux-gnu-gcc", "-fsyntax-only", "-I", headers, program.toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(gcc.waitFor(1, TimeUnit.MINUTES)).as("gcc ended").isTrue();
            assertThat(gcc.exitValue()).as(Files.readString(output, UTF_8)).isZero();
        } finally {
            gcc.destroyForcibly();
        }
    }

    /** A number that is written inline would escape the test above. */
    @ParameterizedTest
    @FieldSource("BINDINGS")
    void codeThatTouchesNativeMemoryNamesItsNumbers(Binding binding) throws IOException {
        for (Path file : files(binding, "src/main/java", ".java")) {
            String source = Files.readString(file);
            if (source.contains("java.lang.foreign.ValueLayout")) {
                String code = source.replaceAll("(?s)/\\*.*?\\*/|//[^\\n]*|\"[^\"\\n]*\"", "")
                        .replaceAll("static final (int|long|MethodHandle) [^;]*;", "")
                        .replaceAll("(?m)^ +[A-Z_]+\\(\\d+, \\d+\\)[,;]$", "");
                assertThat(Pattern.compile(".*\\b(?![01]L?\\b)\\d.*")
                                .matcher(code)
                                .results())
                        .as("lines of %s with a number other than 0 and 1", file.getFileName())
                        .extracting(line -> line.group().strip())
                        .isEmpty();
            }
        }
    }

    /** Reads class files, since initialising the classes would load the native library. */
    private static Map<String, Long> constants(Binding binding) throws IOException, ReflectiveOperationException {
        Map<String, Long> constants = new TreeMap<>();
        for (Path file : files(binding, "target/classes", ".class")) {
            ClassModel type = ClassFile.of().parse(file);
            String className = type.thisClass().asInternalName().replace('/', '.');
            String prefix = className.replaceFirst(".*[.$]", "") + "_";
            for (FieldModel field : type.fields()) {
                field.findAttribute(Attributes.constantValue()).ifPresent(attribute -> {
                    if (attribute.constant().constantValue() instanceof Number value) {
                        constants.put(prefix + field.fieldName().stringValue(), value.longValue());
                    }
                });
            }
            if (type.flags().has(AccessFlag.ENUM)) {
                addEnumFields(Class.forName(className), prefix, constants);
            }
        }
        return constants;
    }

    private static void addEnumFields(Class<?> type, String prefix, Map<String, Long> constants)
            throws IllegalAccessException {
        for (Object constant : type.getEnumConstants()) {
            for (Field field : type.getDeclaredFields()) {
                field.setAccessible(true);
                if (field.get(constant) instanceof Number value) {
                    constants.put(prefix + constant + "_" + field.getName(), value.longValue());
                }
            }
        }
    }

    private static List<Path> files(Binding binding, String folder, String suffix) throws IOException {
        String pattern = ".*/" + folder + "/io/commjob/" + binding.classes() + Pattern.quote(suffix);
        try (Stream<Path> all = Files.walk(Repository.ROOT.resolve("comm-lib"))) {
            List<Path> files =
                    all.filter(file -> file.toString().matches(pattern)).toList();
            assertThat(files).isNotEmpty();
            return files;
        }
    }
}
