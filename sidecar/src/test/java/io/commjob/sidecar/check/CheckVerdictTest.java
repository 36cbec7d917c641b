package io.commjob.sidecar.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.LinkResults;
import io.commjob.control.protocol.Message.Peer;
import io.commjob.control.status.Cause;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CheckVerdictTest {
    /** Each pod has measured the link to the next, in a ring. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a b c   | 400 900 3000      | none
            a b c   | 400 -1 -1         | NODE_CHECK_FAILED 2 is dead
            a b c   | 50000 400 60000   | NODE_CHECK_FAILED 0 takes 50.0 ms for 1 MiB, where others take 0.4 ms
            a b c d | 400 -1 400 400    | NODE_CHECK_FAILED 2 is dead
            a b c   | -1 -1 -1          | CHECK_FAILED 2 is dead, as are all others
            a a b b | 50 9000 50 9000   | none
            """)
    void namesThePodWithTheBadLinks(String nodes, String micros, String expected) {
        List<String> names = List.of(nodes.split(" ", -1));
        List<Peer> peers = IntStream.range(0, names.size())
                .mapToObj(pod -> new Peer("p" + pod, "w", names.get(pod), "", pod, 1, ""))
                .toList();
        Map<Integer, LinkResults> results = new TreeMap<>();
        for (String time : micros.split(" ", -1)) {
            int pod = results.size();
            results.put(
                    pod,
                    new LinkResults(List.of(new LinkResults.Link((pod + 1) % names.size(), Long.parseLong(time)))));
        }

        assertThat(CheckVerdict.ofLinks(peers, results)
                        .map(CheckVerdictTest::summary)
                        .orElse("none"))
                .isEqualTo(expected);
    }

    private static String summary(Cause cause) {
        return cause.kind() + " " + cause.pod()
                + cause.message().substring(cause.message().lastIndexOf(')') + 1);
    }
}
