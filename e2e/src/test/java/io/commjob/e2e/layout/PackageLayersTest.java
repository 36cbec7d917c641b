package io.commjob.e2e.layout;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import io.commjob.e2e.harness.Repository;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Inside a module, a package uses only packages of lower layers. That also rules out cycles. */
class PackageLayersTest {
    private static final int MAX_CLASSES = 20;

    /**
     * By module: its layers, lowest first, with "." for the module's own package. The packages of one layer may not use
     * each other. A module that is not listed has one package.
     */
    private static final Map<String, List<String>> LAYERS = Map.of(
            "engine",
            List.of(
                    "api system",
                    "base",
                    "memory",
                    "link channel",
                    "call",
                    "pipeline",
                    "collective message onesided",
                    ".",
                    "warmup"),
            "collectives",
            List.of("kernel", "algorithm", "algorithm.rooted algorithm.unrooted", "selection"),
            "client",
            List.of("internal", "."),
            "control",
            List.of("support", "settings status", "protocol"),
            "sidecar",
            List.of(
                    "support record metrics monitor check",
                    "exchange launcher remote rendezvous",
                    "coordinator pmi pmix",
                    "mpi",
                    "pod",
                    "http",
                    "."),
            "lifecycle",
            List.of("plan", "."),
            "controller",
            List.of("model metrics", "kube observe", "build watch", "apply", "."),
            "cli",
            List.of("common", "manifest", "bench convert doctor inspect run", "."));

    static final List<LayoutTest.Module> MODULES = LayoutTest.MODULES;

    @ParameterizedTest
    @FieldSource("MODULES")
    void aPackageUsesOnlyLowerLayers(LayoutTest.Module module) {
        JavaClasses classes = module.classes();
        List<String> notBelow = new ArrayList<>();
        for (List<String> layer : layers(module).reversed()) {
            notBelow.addAll(layer);
            for (String name : layer) {
                ArchRuleDefinition.noClasses()
                        .that()
                        .resideInAPackage(name)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(notBelow.stream()
                                .filter(other -> !other.equals(name))
                                .toArray(String[]::new))
                        .check(classes);
            }
        }
        assertThat(classes.stream().map(JavaClass::getPackageName))
                .as("Each package needs a layer")
                .isSubsetOf(notBelow);
    }

    @ParameterizedTest
    @FieldSource("MODULES")
    void aPackageIsSmallAndStatesItsJob(LayoutTest.Module module) {
        for (String name : layers(module).stream().flatMap(List::stream).toList()) {
            String folder = module.folder() + "/src/main/java/" + name.replace('.', '/');
            String[] classes = Repository.ROOT
                    .resolve(folder)
                    .toFile()
                    .list((_, file) -> file.endsWith(".java") && !file.equals("package-info.java"));

            assertThat(classes).as(name).hasSizeLessThanOrEqualTo(MAX_CLASSES);
            assertThat(Repository.read(folder + "/package-info.java")).as(name).startsWith("/**");
        }
    }

    private static List<List<String>> layers(LayoutTest.Module module) {
        String root = "io.commjob." + module.name();
        return LAYERS.getOrDefault(module.name(), List.of(".")).stream()
                .map(layer -> Arrays.stream(layer.split(" "))
                        .map(name -> name.equals(".") ? root : root + "." + name)
                        .toList())
                .toList();
    }
}
