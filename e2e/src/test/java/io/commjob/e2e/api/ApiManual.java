package io.commjob.e2e.api;

import io.commjob.e2e.harness.Repository;
import java.util.List;
import java.util.regex.Pattern;

/** The code in docs/api.md. */
final class ApiManual {
    static final String TEXT = Repository.read("docs/api.md");

    private ApiManual() {}

    /** The first example, which is a whole program. */
    static String program() {
        return blocks("java").getFirst();
    }

    /** The other examples, which are statements. */
    static List<String> fragments() {
        return blocks("java").stream().skip(1).toList();
    }

    static List<String> blocks(String language) {
        return Pattern.compile("^```" + language + "\n(.*?)^```$", Pattern.DOTALL | Pattern.MULTILINE)
                .matcher(TEXT)
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
