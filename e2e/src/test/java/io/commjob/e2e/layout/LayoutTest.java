package io.commjob.e2e.layout;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Which module may use which, and which libraries. {@link PackageLayersTest} looks inside the modules. */
class LayoutTest {
    /** A module's folder, its package under io.commjob, and the packages that it may use beside the JDK's. */
    record Module(String folder, String name, List<String> mayUse) {
        Module(String folder, String name, String... mayUse) {
            this(folder, name, List.of(mayUse));
        }

        String packages() {
            return "io.commjob." + name + "..";
        }

        JavaClasses classes() {
            return classesOf(folder);
        }

        @Override
        public String toString() {
            return folder;
        }
    }

    private static final Map<Path, JavaClasses> IMPORTED = new ConcurrentHashMap<>();

    private static final String JACKSON = "com.fasterxml.jackson..";
    private static final String MICROMETER = "io.micrometer..";
    private static final String KUBERNETES_MODEL = "io.fabric8.kubernetes.api.model..";
    private static final String TRANSPORT_INTERFACE = "io.commjob.engine.api..";
    private static final String SYSTEM = "io.commjob.engine.system..";

    static final List<Module> MODULES = List.of(
            new Module("crds", "crds", KUBERNETES_MODEL, "io.fabric8..annotation..", JACKSON),
            new Module("operator/lifecycle", "lifecycle", own("crds"), own("control"), KUBERNETES_MODEL, JACKSON),
            new Module(
                    "operator/controller",
                    "controller",
                    own("lifecycle"),
                    own("crds"),
                    own("control"),
                    "io.fabric8..",
                    "io.javaoperatorsdk..",
                    "io.quarkus..",
                    "io.quarkiverse..",
                    "io.smallrye..",
                    "io.vertx..",
                    "jakarta..",
                    "org.eclipse.microprofile..",
                    "org.jboss.logging..",
                    "org.slf4j..",
                    JACKSON,
                    MICROMETER),
            new Module("comm-lib/channel", "channel"),
            new Module("comm-lib/control", "control", "com.google.gson.."),
            new Module("comm-lib/client", "client", own("channel")),
            new Module("comm-lib/collectives", "collectives"),
            new Module("comm-lib/engine", "engine", own("channel"), own("collectives"), "org.agrona.."),
            new Module("comm-lib/transport", "transport", TRANSPORT_INTERFACE, SYSTEM),
            new Module(
                    "comm-lib/conformance", "conformance", TRANSPORT_INTERFACE, SYSTEM, "org.junit..", "org.assertj.."),
            new Module("comm-lib/ucx", "ucx", TRANSPORT_INTERFACE, SYSTEM, own("transport"), "org.openucx.jucx.."),
            new Module("comm-lib/libfabric", "libfabric", TRANSPORT_INTERFACE, SYSTEM, own("transport")),
            new Module(
                    "sidecar",
                    "sidecar",
                    own("channel"),
                    own("control"),
                    own("engine"),
                    own("collectives"),
                    own("transport"),
                    own("ucx"),
                    own("libfabric"),
                    "io.prometheus.metrics.model..",
                    MICROMETER),
            new Module(
                    "cli",
                    "cli",
                    own("lifecycle"),
                    own("crds"),
                    own("control"),
                    own("client"),
                    own("transport"),
                    "picocli..",
                    "org.yaml.snakeyaml..",
                    KUBERNETES_MODEL,
                    JACKSON),
            new Module("examples/java", "examples", own("client")));

    private static String own(String name) {
        return "io.commjob." + name + "..";
    }

    @Test
    void everyModuleHasItsRow() {
        Stream<String> folders = Pattern.compile("<module>(.+)</module>")
                .matcher(Repository.read("pom.xml"))
                .results()
                .map(match -> match.group(1));

        assertThat(folders.filter(folder -> !folder.equals("e2e")))
                .containsExactlyInAnyOrderElementsOf(
                        MODULES.stream().map(Module::folder).toList());
    }

    @ParameterizedTest
    @FieldSource("MODULES")
    void usesOnlyWhatItsRowAllows(Module module) {
        String[] allowed = Stream.concat(
                        module.mayUse().stream(),
                        Stream.of(module.packages(), "java..", "javax..", "jdk..", "com.sun..", "org.jspecify.."))
                .toArray(String[]::new);
        JavaClasses classes = module.classes();

        classes().should().resideInAPackage(module.packages()).check(classes);
        classes().should().onlyDependOnClassesThat(resideInAnyPackage(allowed)).check(classes);
    }

    @Test
    void lifecycleHasNoClockFileOrNetwork() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.net..", "java.nio.file..", "java.util.concurrent..")
                .orShould()
                .dependOnClassesThat()
                .belongToAnyOf(Clock.class, System.class, Thread.class)
                .orShould()
                .callMethod(Instant.class, "now")
                .check(classesOf("operator/lifecycle"));
    }

    @Test
    void schedulesNeedNoNetwork() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.net..", "java.nio.channels..")
                .check(classesOf("comm-lib/collectives"));
    }

    @Test
    void theSidecarDoesItsArithmeticWithoutBigDecimal() {
        for (String folder : List.of("sidecar", "comm-lib/control", "comm-lib/engine")) {
            noClasses()
                    .should()
                    .callMethod(Duration.class, "multipliedBy", long.class)
                    .orShould()
                    .callMethod(Duration.class, "dividedBy", long.class)
                    .because("they load BigDecimal, which costs a starting JVM a fifth of a second")
                    .check(classesOf(folder));
        }
    }

    private static JavaClasses classesOf(String folder) {
        Path classes = Repository.ROOT.resolve(folder).resolve("target/classes");
        assertThat(classes).as("the classes that `make unit` compiles").isDirectory();
        return IMPORTED.computeIfAbsent(classes, new ClassFileImporter()::importPath);
    }
}
