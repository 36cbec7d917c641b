package io.commjob.controller.apply;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.build.ObstacleException;
import io.commjob.controller.build.SupportObjects;
import io.commjob.controller.kube.ApiReader;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.Reason;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Creates one job's Service, Secret and NetworkPolicy, and restores them when they are deleted. */
public final class SupportKeeper {
    public static final String SECRETS = "secrets";

    /** The operator may not watch Secrets. Only a container that starts reads the job's, so noticing late does no harm. */
    public static final Duration SECRET_CHECK_INTERVAL = Duration.ofMinutes(1);

    private static final SecureRandom RANDOM = new SecureRandom();

    private final ApiWriter api;
    private final ApiReader reader;
    private final Settings settings;

    // These only save requests, so a restarted operator may repeat them.
    private final Set<String> created = new HashSet<>();
    private int checkedAttempt = -1;
    private Instant nextSecretCheck = Instant.MIN;
    private @Nullable Obstacle secretObstacle;

    public SupportKeeper(ApiWriter api, ApiReader reader, Settings settings) {
        this.api = api;
        this.reader = reader;
        this.settings = settings;
    }

    /** Asks with a dry run, for each attempt and now and then. Other losses are a reason to ask at once. */
    public boolean isSecretLost(StoredJob job, CommJobStatus status, boolean othersLost, Instant now) {
        int attempt = status.attempt();
        if (attempt == checkedAttempt && now.isBefore(nextSecretCheck) && !othersLost && secretObstacle == null) {
            return false;
        }
        boolean lost = false;
        try {
            secretObstacle = null;
            lost = create(job, status, SECRETS, true, true);
        } catch (ObstacleException e) {
            secretObstacle = refused(e);
        }
        checkedAttempt = attempt;
        nextSecretCheck = now.plus(SECRET_CHECK_INTERVAL);
        return lost;
    }

    /** Returns why one of these kinds cannot be restored, or null. */
    public @Nullable Obstacle restore(StoredJob job, CommJobStatus status, Set<String> plurals) {
        Obstacle obstacle = secretObstacle;
        for (String plural : plurals) {
            try {
                if (create(job, status, plural, false, false)) {
                    api.recordEvent(
                            job,
                            new Decision.Event(
                                    true,
                                    Reason.RESTORED.text(),
                                    "the job's "
                                            + build(job, status, plural)
                                                    .get("kind")
                                                    .asText()
                                            + " was deleted, and has been restored"));
                }
            } catch (ObstacleException e) {
                obstacle = refused(e);
            }
        }
        return obstacle;
    }

    /** Replaces the record of an earlier failure. A restart matters more, so a refusal is only an Event. */
    public void keepFailure(StoredJob job, byte[] record) {
        ObjectNode map = SupportObjects.failureRecord(job, record);
        try {
            if (!api.create("configmaps", map, false)) {
                api.deleteByName("configmaps", map);
                api.create("configmaps", map, false);
            }
        } catch (KubernetesClientException e) {
            api.recordEvent(
                    job,
                    new Decision.Event(
                            true,
                            Reason.ADMISSION_REFUSED.text(),
                            "the ranks' last calls and stacks cannot be kept: " + Refusals.message(e)));
        }
    }

    /** Call it before pods are created. */
    void createAll(ObservedJob job, CommJobStatus status, Instant now) {
        int attempt = status.attempt();
        if (job.pods().isEmpty()) {
            created.clear();
        }
        for (String plural : List.of("services", SECRETS, "networkpolicies")) {
            if (!created.contains(plural) && (settings.networkPolicies() || !plural.equals("networkpolicies"))) {
                create(
                        job.stored(),
                        status,
                        plural,
                        false,
                        attempt > 0 || !job.pods().isEmpty());
                created.add(plural);
            }
        }
        checkedAttempt = attempt;
        nextSecretCheck = now.plus(SECRET_CHECK_INTERVAL);
    }

    /** Returns false if the object exists. */
    private boolean create(StoredJob job, CommJobStatus status, String plural, boolean dryRun, boolean mayExist) {
        ObjectNode object = build(job, status, plural);
        try {
            boolean isNew = api.create(plural, object, dryRun);
            // Only the Service has the job's plain name. The other objects' names are unique.
            if (!isNew && plural.equals("services")) {
                Refusals.requireOwned(reader, plural, object, job);
            }
            return isNew;
        } catch (KubernetesClientException e) {
            // A full quota refuses an object before the API server sees that it exists.
            if (mayExist && Refusals.isQuota(e)) {
                return false;
            }
            throw Refusals.explain(
                    object.get("kind").asText() + " "
                            + object.at("/metadata/name").asText(),
                    e);
        }
    }

    private ObjectNode build(StoredJob job, CommJobStatus status, String plural) {
        return switch (plural) {
            case "services" -> SupportObjects.service(job);
            case SECRETS -> {
                byte[] secret = new byte[32];
                RANDOM.nextBytes(secret);
                yield SupportObjects.secret(job, status, secret);
            }
            default -> SupportObjects.networkPolicy(job, settings);
        };
    }

    private static Obstacle refused(ObstacleException e) {
        return new Obstacle(Reason.RESTORE_REFUSED, e.obstacle().message());
    }
}
