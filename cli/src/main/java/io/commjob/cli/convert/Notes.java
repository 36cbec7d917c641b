package io.commjob.cli.convert;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What the user is told of one conversion. Each line names a field of the old job. */
final class Notes {
    private final Set<String> lines = new LinkedHashSet<>();

    void dropped(String path, String reason) {
        lines.add("not carried over: " + path + ": " + reason);
    }

    void changed(String path, String how) {
        lines.add("changed: " + path + ": " + how);
    }

    /** It is carried over, and may not do the same as before. */
    void check(String path, String why) {
        lines.add("check: " + path + ": " + why);
    }

    List<String> lines() {
        return List.copyOf(lines);
    }
}
