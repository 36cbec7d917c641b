package io.commjob.e2e.rdma;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.commjob.conformance.TransportConformance;
import io.commjob.engine.api.TransportOptions;
import io.commjob.libfabric.LibfabricTransport;
import io.commjob.ucx.UcxTransport;
import java.util.Arrays;
import java.util.List;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs inside the guest: the transports' conformance suite over verbs. Arguments: a backend, then tests or none. */
public final class VerbsConformance {
    private VerbsConformance() {}

    static class Ucx extends TransportConformance {
        Ucx() {
            super(UcxTransport.class, new TransportOptions(LOOPBACK.listenAt(), true, false));
        }
    }

    static class Libfabric extends TransportConformance {
        /** Soft-RoCE's limit. UCX divides a longer message, and libfabric refuses it. */
        private static final int MAX_MESSAGE_BYTES = 8 << 20;

        Libfabric() {
            super(LibfabricTransport.class, new TransportOptions(LOOPBACK.listenAt(), true, false), MAX_MESSAGE_BYTES);
        }
    }

    public static void main(String[] arguments) {
        List<String> names = Arrays.asList(arguments).subList(1, arguments.length);
        PostDiscoveryFilter named = test -> FilterResult.includedIf(names.isEmpty() || isOneOf(test, names));
        SummaryGeneratingListener summary = new SummaryGeneratingListener();
        LauncherFactory.create()
                .execute(
                        LauncherDiscoveryRequestBuilder.request()
                                .selectors(selectClass(arguments[0].equals("ucx") ? Ucx.class : Libfabric.class))
                                .filters(EngineFilter.includeEngines("junit-jupiter"), named)
                                .build(),
                        summary,
                        new Progress());
        System.out.println(summary.getSummary().getTestsSucceededCount() + " passed");
        System.exit(summary.getSummary().getTotalFailureCount() == 0 ? 0 : 1);
    }

    private static boolean isOneOf(TestDescriptor test, List<String> names) {
        return names.stream().anyMatch(test.getDisplayName()::startsWith);
    }

    private static final class Progress implements TestExecutionListener {
        private long lastNs = System.nanoTime();

        @Override
        public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            long nowNs = System.nanoTime();
            System.out.printf("%s %s in %.1f s%n", result.getStatus(), test.getDisplayName(), (nowNs - lastNs) / 1e9);
            result.getThrowable().ifPresent(failure -> failure.printStackTrace(System.out));
            lastNs = nowNs;
        }
    }
}
