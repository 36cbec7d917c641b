package io.commjob.e2e.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Guest;
import io.commjob.e2e.harness.InGuest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs {@link VerbsConformance} in the guest, on the libraries of dist/. It is long, so only `make test-verbs` does.
 */
@InGuest
class VerbsConformanceSuite {
    @ParameterizedTest
    @ValueSource(strings = {"ucx", "libfabric"})
    void passes(String backend, Guest guest) {
        String script = """
                COMMJOB_HOME=$PWD/dist RDMAV_DRIVERS=rxe '%s/bin/java' --enable-native-access=ALL-UNNAMED \
                  -XX:+UseSerialGC -cp '%s' %s %s
                """.formatted(
                        System.getProperty("java.home"),
                        System.getProperty("java.class.path"),
                        VerbsConformance.class.getName(),
                        backend);

        String out = guest.run(1, script).succeeded().out();

        System.out.print(out);
        assertThat(out).containsPattern("(?m)^[1-9]\\d* passed$");
    }
}
