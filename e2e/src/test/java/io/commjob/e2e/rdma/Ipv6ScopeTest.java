package io.commjob.e2e.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Prerequisite;
import io.commjob.e2e.harness.Repository;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Two pods on the ends of a link, in a network namespace of their own. Each knows the link by another number. */
@ExtendWith(Ipv6ScopeTest.NeedsNamespaces.class)
class Ipv6ScopeTest {
    private static final String LINK = """
            set -e
            ip link add left index 11 type veth peer name right index 12
            ip address add fe80::1/64 dev left nodad
            ip address add fe80::2/64 dev right nodad
            ip address add 2001:db8::1/64 dev left nodad
            ip address add 2001:db8::2/64 dev right nodad
            for name in lo left right; do ip link set $name up; done
            exec "$@"
            """;

    static final class NeedsNamespaces implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return Prerequisite.evaluate(context, onLink().with("true"));
        }
    }

    /** A pod's own address comes without a scope. One from transport.interfaceName has a scope, needed or not. */
    @ParameterizedTest
    @CsvSource({"fe80::1, fe80::2%right", "2001:db8::1, 2001:db8::2%right"})
    void libfabricConnects(String first, String second) {
        String out = onLink().env(
                        "COMMJOB_HOME", Repository.ROOT.resolve("dist").toString())
                .with(System.getProperty("java.home") + "/bin/java", "--enable-native-access=ALL-UNNAMED")
                .with("-cp", System.getProperty("java.class.path"), Ipv6Exchange.class.getName(), first, second)
                .output();

        assertThat(out.lines()).containsExactly("received 8", "received 8");
    }

    private static Command onLink() {
        return Command.of("unshare", "--map-root-user", "--net", "sh", "-c", LINK, "sh");
    }
}
