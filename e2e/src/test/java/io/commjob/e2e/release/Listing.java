package io.commjob.e2e.release;

import static java.util.stream.Collectors.joining;

import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * One part of the public surface, as lines that may only grow. Each release's folder holds the lines that it added, and
 * {@code unreleased} holds those added since.
 *
 * @param folder the parent of those folders
 */
record Listing(Path folder, List<Release> releases, String name) {
    private static final String UNRELEASED = "unreleased";

    static Listing of(String name) {
        return new Listing(Repository.ROOT.resolve(Release.FOLDER), Release.all(), name);
    }

    /** Fails unless today's build has exactly the listed lines. Under {@code make listings}, new ones are added first. */
    void check(Collection<String> found) {
        if ("true".equals(System.getenv("ADD_TO_LISTINGS"))) {
            add(found);
        }
        compare(found);
    }

    void add(Collection<String> found) {
        SortedSet<String> lines = unlisted(found);
        if (lines.isEmpty()) {
            return;
        }
        lines.addAll(read(UNRELEASED));
        try {
            Files.createDirectories(folder.resolve(UNRELEASED));
            Files.write(file(UNRELEASED), lines);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void compare(Collection<String> found) {
        List<String> problems = new ArrayList<>();
        for (Release release : releases) {
            report(
                    problems,
                    "Today's build lacks what %s promised in %s.txt".formatted(release, name),
                    without(read(release.version()), found));
        }
        report(
                problems,
                "Today's build lacks these lines of unreleased/%s.txt; if that is meant, delete them there"
                        .formatted(name),
                without(read(UNRELEASED), found));
        report(
                problems,
                "This is new in %s.txt; if it is to be public for ever, run `make listings`".formatted(name),
                unlisted(found));
        if (!problems.isEmpty()) {
            throw new AssertionError(String.join("\n", problems));
        }
    }

    /** All lines of this release and the earlier ones. */
    SortedSet<String> promisedBy(Release last) {
        SortedSet<String> lines = new TreeSet<>();
        releases.subList(0, releases.indexOf(last) + 1).forEach(release -> lines.addAll(read(release.version())));
        return lines;
    }

    private SortedSet<String> unlisted(Collection<String> found) {
        return without(without(found, promisedBy(releases.getLast())), read(UNRELEASED));
    }

    private Path file(String version) {
        return folder.resolve(version).resolve(name + ".txt");
    }

    private List<String> read(String version) {
        try {
            return Files.exists(file(version)) ? Files.readAllLines(file(version)) : List.of();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static SortedSet<String> without(Collection<String> lines, Collection<String> others) {
        SortedSet<String> rest = new TreeSet<>(lines);
        rest.removeAll(Set.copyOf(others));
        return rest;
    }

    private static void report(List<String> problems, String heading, Collection<String> lines) {
        if (!lines.isEmpty()) {
            problems.add(lines.stream().collect(joining("\n  ", heading + ":\n  ", "")));
        }
    }
}
