package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A release's listings are what its own build has, so a promise cannot be withdrawn by deleting its line. */
@NeedsReleases
class ReleasedListingsTest {
    @ParameterizedTest
    @EnumSource
    void matchTheReleasesBuild(BuildSurface surface, @TempDir Path scratch) throws Exception {
        Listing listing = surface.listing();
        for (Release release : Release.all()) {
            assertThat(listing.promisedBy(release))
                    .as("%s.txt of %s, which must not be edited", listing.name(), release)
                    .hasSameElementsAs(surface.read(release.home(), scratch));
        }
    }
}
