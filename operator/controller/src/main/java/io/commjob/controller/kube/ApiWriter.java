package io.commjob.controller.kube;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.support.Text;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJob;
import io.commjob.lifecycle.Decision;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jboss.logging.Logger;

/**
 * Makes every write except a job's status. Patches and deletions carry the object's UID, so they never affect a
 * newer object of the same name.
 */
@Singleton
public final class ApiWriter {
    private static final Logger LOG = Logger.getLogger(ApiWriter.class);
    private static final int MAX_CONCURRENT_WRITES = 16;
    private static final int MAX_EVENT_CHARS = 1024;

    private final KubernetesClient client;
    private final WriteLimiter limiter;

    public ApiWriter(KubernetesClient client, Settings settings) {
        this.client = client;
        this.limiter = new WriteLimiter(settings.writesPerSecond(), settings.writeBurst());
    }

    /** Creates the object with strict field validation. Returns false if its name is taken. */
    public boolean create(String plural, ObjectNode object, boolean dryRun) {
        limiter.acquire();
        try {
            String query = "?fieldManager=commjob&fieldValidation=Strict" + (dryRun ? "&dryRun=All" : "");
            client.raw(collection(plural, object) + query, "POST", object.toString());
            return true;
        } catch (KubernetesClientException e) {
            if (e.getStatus() != null && "AlreadyExists".equals(e.getStatus().getReason())) {
                return false;
            }
            if (e.getCode() == HTTP_NOT_FOUND
                    && (e.getStatus() == null || e.getStatus().getDetails() == null)) {
                throw new KubernetesClientException(
                        "the cluster does not serve " + plural + " of "
                                + object.get("apiVersion").asText() + ": install its CRD",
                        HTTP_NOT_FOUND,
                        null);
            }
            throw e;
        }
    }

    public void annotate(Pod pod, Map<String, String> annotations) {
        ObjectNode patch = Json.newObject();
        annotations.forEach(patch.putObject("metadata").putObject("annotations")::put);
        patch(pod, patch);
    }

    /** Has the kubelet stop the pod's containers. Unlike deletion, this keeps their logs. */
    public void stop(Pod pod) {
        ObjectNode patch = Json.newObject();
        patch.putObject("spec").put("activeDeadlineSeconds", 1);
        patch(pod, patch);
    }

    public void delete(HasMetadata object) {
        ObjectMeta metadata = object.getMetadata();
        ObjectNode options = Json.resource("v1", "DeleteOptions").put("propagationPolicy", "Background");
        options.putObject("preconditions").put("uid", metadata.getUid());
        String path = collection(object.getApiVersion(), metadata.getNamespace(), object.getPlural()) + "/"
                + metadata.getName();
        ignoringDeleted(() -> client.raw(path, "DELETE", options.toString()));
    }

    /** For an object whose name no other job can have. */
    public void deleteByName(String plural, ObjectNode object) {
        ignoringDeleted(() -> client.raw(
                collection(plural, object) + "/" + object.at("/metadata/name").asText(), "DELETE", "{}"));
    }

    /** Events are best effort, so a failure to write one is only logged. */
    public void recordEvent(StoredJob job, Decision.Event event) {
        LOG.infof(
                "%s/%s: %s: %s",
                job.namespace(), job.name(), event.reason(), event.message().replaceAll("\\p{Cntrl}", " "));
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        ObjectNode object = Json.resource("v1", "Event")
                .put("type", event.warning() ? "Warning" : "Normal")
                .put("reason", event.reason())
                .put("message", Text.clip(event.message(), MAX_EVENT_CHARS))
                .put("firstTimestamp", now)
                .put("lastTimestamp", now)
                .put("count", 1);
        object.putObject("metadata").put("generateName", job.name() + ".").put("namespace", job.namespace());
        object.putObject("source").put("component", "commjob-operator");
        object.putObject("involvedObject")
                .put("apiVersion", CommJob.API_VERSION)
                .put("kind", CommJob.KIND)
                .put("namespace", job.namespace())
                .put("name", job.name())
                .put("uid", job.uid());
        try {
            create("events", object, false);
        } catch (KubernetesClientException e) {
            LOG.warnf("%s/%s: cannot record an Event: %s", job.namespace(), job.name(), e.getMessage());
        }
    }

    /** Applies a write to many objects, several at a time, and stops at the first that fails. */
    public static <T> void forEach(Stream<T> objects, Consumer<T> write) {
        Queue<T> pending = new ConcurrentLinkedQueue<>(objects.toList());
        int threadCount = Math.min(MAX_CONCURRENT_WRITES, pending.size());
        AtomicReference<RuntimeException> failure = new AtomicReference<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int thread = 0; thread < threadCount; thread++) {
                threads.execute(() -> {
                    try {
                        for (T next = pending.poll(); next != null && failure.get() == null; next = pending.poll()) {
                            write.accept(next);
                        }
                    } catch (RuntimeException e) {
                        failure.compareAndSet(null, e);
                    }
                });
            }
        }
        RuntimeException first = failure.get();
        if (first != null) {
            throw first;
        }
    }

    private void patch(Pod pod, ObjectNode patch) {
        ObjectMeta metadata = pod.getMetadata();
        patch.withObjectProperty("metadata").put("uid", metadata.getUid());
        Pod target = new Pod();
        target.setMetadata(new ObjectMetaBuilder()
                .withNamespace(metadata.getNamespace())
                .withName(metadata.getName())
                .build());
        ignoringDeleted(() -> client.resource(target).patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString()));
    }

    private void ignoringDeleted(Runnable write) {
        limiter.acquire();
        try {
            write.run();
        } catch (KubernetesClientException e) {
            if (e.getCode() != HTTP_NOT_FOUND && e.getCode() != HTTP_CONFLICT) {
                throw e;
            }
        }
    }

    private static String collection(String plural, ObjectNode object) {
        return collection(
                object.get("apiVersion").asText(),
                object.at("/metadata/namespace").asText(),
                plural);
    }

    static String collection(String apiVersion, String namespace, String plural) {
        return (apiVersion.contains("/") ? "/apis/" : "/api/") + apiVersion + "/namespaces/" + namespace + "/" + plural;
    }
}
