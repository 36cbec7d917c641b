package io.commjob.e2e.release;

import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The APIs, flags, chart values and CRD fields of today's build. */
class BuildSurfaceTest {
    @ParameterizedTest
    @EnumSource
    void isListed(BuildSurface surface, @TempDir Path scratch) throws Exception {
        surface.listing().check(surface.read(Repository.ROOT, scratch));
    }
}
