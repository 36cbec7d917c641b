package io.commjob.controller;

import io.commjob.controller.model.Names;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientFactory;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.runtime.annotations.QuarkusMain;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/**
 * Leaves out those of the chart's namespaces that the operator may not read, as when one was deleted with its Role.
 * One informer that cannot start would stop the operator for all. The process restarts when that set changes.
 */
@Singleton
public final class ServedNamespaces {
    private static final String PROPERTY = "quarkus.operator-sdk.namespaces";
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(30);

    /** Chooses the namespaces before Quarkus reads its configuration. */
    @QuarkusMain
    public static final class Main {
        private Main() {}

        public static void main(String[] arguments) {
            if (!wanted().isEmpty()) {
                try (KubernetesClient client = new KubernetesClientBuilder()
                        .withHttpClientFactory(new VertxHttpClientFactory())
                        .build()) {
                    List<String> served = readable(client);
                    if (served.isEmpty()) {
                        System.err.println("The operator may not list pods in any of the namespaces " + wanted()
                                + ". Create them, and run helm upgrade.");
                        System.exit(1);
                    }
                    System.setProperty(PROPERTY, String.join(",", served));
                }
            }
            Quarkus.run(arguments);
        }
    }

    void watch(@Observes StartupEvent started, KubernetesClient client) {
        String chosen = System.getProperty(PROPERTY);
        if (wanted().isEmpty() || chosen == null) {
            return;
        }
        Logger log = Logger.getLogger(ServedNamespaces.class);
        List<String> served = List.of(chosen.split(","));
        wanted().stream()
                .filter(name -> !served.contains(name))
                .forEach(name -> log.warnf(
                        "namespace %s is not served: it does not exist, or lacks the operator's Role. Create it, and run helm upgrade",
                        name));
        Thread.startVirtualThread(() -> {
            while (stillServes(served, client)) {
                LockSupport.parkNanos(CHECK_INTERVAL.toNanos());
            }
            log.warn("restarting, because the namespaces that can be served have changed");
            Quarkus.asyncExit();
        });
    }

    private static boolean stillServes(List<String> served, KubernetesClient client) {
        try {
            return readable(client).equals(served);
        } catch (KubernetesClientException unreachable) {
            return true;
        }
    }

    private static List<String> wanted() {
        return Stream.of(System.getenv()
                        .getOrDefault("QUARKUS_OPERATOR_SDK_NAMESPACES", "")
                        .split(","))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    private static List<String> readable(KubernetesClient client) {
        return wanted().stream()
                .filter(name -> {
                    try {
                        client.pods()
                                .inNamespace(name)
                                .withLabel(Names.JOB_UID)
                                .list(new ListOptionsBuilder().withLimit(1L).build());
                        return true;
                    } catch (KubernetesClientException e) {
                        if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                            throw e;
                        }
                        return false;
                    }
                })
                .toList();
    }
}
