package io.commjob.e2e.layout;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import io.commjob.e2e.harness.Repository;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The page leads a newcomer through the code by class name, so a rename must reach it. */
class ArchitecturePageTest {
    @Test
    void everyClassThatItNamesExists() {
        List<String> named = Pattern.compile("`([A-Z][a-z]\\w*)`")
                .matcher(Repository.read("docs/architecture.md"))
                .results()
                .map(match -> match.group(1))
                .toList();
        Stream<String> product = LayoutTest.MODULES.stream()
                .flatMap(module -> module.classes().stream())
                .map(JavaClass::getSimpleName);
        List<String> existing = Stream.concat(product, Stream.of(PackageLayersTest.class.getSimpleName()))
                .toList();

        assertThat(named)
                .isNotEmpty()
                .filteredOn(name -> !existing.contains(name))
                .isEmpty();
    }
}
