package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ListingTest {
    @TempDir
    private Path folder;

    private Listing listing;

    @BeforeEach
    void listTwoReleases() throws IOException {
        Files.writeString(Files.createDirectory(folder.resolve("1")).resolve("flags.txt"), "--first\n");
        Files.writeString(Files.createDirectory(folder.resolve("2")).resolve("flags.txt"), "--second\n");
        listing = new Listing(folder, List.of(new Release("1", "a"), new Release("2", "b")), "flags");
    }

    @Test
    void namesALostLineAndItsRelease() {
        assertThatThrownBy(() -> listing.compare(List.of("--second")))
                .hasMessage("Today's build lacks what release 1 promised in flags.txt:\n  --first");
    }

    @Test
    void refusesANewLineUntilItIsAdded() {
        List<String> found = List.of("--first", "--second", "--new");
        assertThatThrownBy(() -> listing.compare(found)).hasMessageEndingWith("run `make listings`:\n  --new");

        listing.add(found);

        listing.compare(found);
    }

    @Test
    void addingRemovesNothing() {
        listing.add(List.of("--new"));
        listing.add(List.of("--newer"));

        assertThat(folder.resolve("unreleased/flags.txt")).hasContent("--new\n--newer\n");
        assertThatThrownBy(() -> listing.compare(List.of("--newer")))
                .hasMessageContainingAll("  --first", "  --second", "  --new");
    }
}
