package io.commjob.controller;

import static org.awaitility.Awaitility.await;

import io.commjob.controller.model.StoredJob;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.server.mock.KubernetesCrudDispatcher;
import io.fabric8.kubernetes.client.server.mock.KubernetesMockServer;
import io.fabric8.mockwebserver.Context;
import io.fabric8.mockwebserver.MockWebServer;
import io.javaoperatorsdk.operator.Operator;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * java-operator-sdk and its informers, against fabric8's in-memory API server on loopback. They run in the test's own
 * process, so a test can act at the exact point where a race would happen.
 */
public final class TestOperator implements AutoCloseable {
    /** It would log every request. */
    private static final Logger SERVER_LOG = Logger.getLogger(MockWebServer.class.getName());

    private final KubernetesMockServer server = new KubernetesMockServer(
            new Context(), new MockWebServer(), new HashMap<>(), new KubernetesCrudDispatcher(), false);
    private Operator operator;

    public final KubernetesClient client;

    public TestOperator() {
        SERVER_LOG.setLevel(Level.WARNING);
        server.init(InetAddress.getLoopbackAddress(), 0);
        client = server.createClient();
    }

    /** Returns once the informers have listed their objects. */
    public void start(Reconciler<StoredJob> reconciler, Metrics hooks, String... namespaces) {
        operator = new Operator(config -> config.withKubernetesClient(client).withMetrics(hooks));
        operator.register(reconciler, config -> config.settingNamespaces(namespaces));
        operator.start();
    }

    public <T extends HasMetadata> T create(Class<T> type, String yaml) {
        return client.resource(client.getKubernetesSerialization().unmarshal(yaml, type))
                .create();
    }

    /** A job with an empty spec, which the reconciler fails without creating anything. */
    public StoredJob createJob(String namespace) {
        return create(StoredJob.class, "metadata: {name: j, namespace: " + namespace + "}");
    }

    public static void waitUntil(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(10))
                .until(condition);
    }

    @Override
    public void close() {
        if (operator != null) {
            operator.stop();
        }
        client.close();
        server.destroy();
    }
}
