package io.commjob.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.InvalidJobException;
import io.commjob.lifecycle.JobPlan;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.PodPlan;
import io.commjob.lifecycle.Reason;
import io.commjob.lifecycle.RolePlan;
import io.fabric8.kubernetes.client.KubernetesClientException;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Creates a job's pods and what they need, and explains a refusal. */
@Singleton
final class Provisioner {
    private final ApiWriter api;
    private final Settings settings;

    Provisioner(ApiWriter api, Settings settings) {
        this.api = api;
        this.settings = settings;
    }

    /** Returns what stood in the way, if anything did. */
    @Nullable
    Obstacle create(StoredJob job, JobPlan plan, CommJobStatus status, List<PodPlan> pods, JobMemory memory) {
        PodFactory factory = new PodFactory(settings, job, plan, status);
        try {
            if (memory.supportedAttempt != status.attempt()) {
                checkLaterRoles(job, plan, status, factory);
                createSupport(job, plan, status);
                memory.supportedAttempt = status.attempt();
            }
            // One first: what refuses it would mostly refuse them all.
            Consumer<PodPlan> create = pod -> createPod(job, factory, pod, status.attempt(), false);
            create.accept(pods.getFirst());
            ApiWriter.forEach(pods.subList(1, pods.size()), create);
            return null;
        } catch (Refusal refusal) {
            return new Obstacle(refusal.reason, String.valueOf(refusal.getMessage()));
        }
    }

    /** Finds a mistake in any role's template before the first pod exists. */
    private void checkLaterRoles(StoredJob job, JobPlan plan, CommJobStatus status, PodFactory factory) {
        for (RolePlan role : plan.roles().subList(1, plan.roles().size())) {
            try {
                createPod(job, factory, plan.pod(role.firstPod()), status.attempt(), true);
            } catch (Refusal refusal) {
                if (refusal.reason == Reason.INVALID_SPEC) {
                    throw refusal;
                }
            }
        }
    }

    private void createSupport(StoredJob job, JobPlan plan, CommJobStatus status) {
        ObjectNode service = SupportObjects.service(job);
        if (!create("services", service)) {
            requireOwned("services", service, job);
        }
        create("secrets", SupportObjects.secret(job));
        if (settings.networkPolicies()) {
            create("networkpolicies", SupportObjects.networkPolicy(job));
        }
        new Gang(job, plan, status).volcanoPodGroup().ifPresent(group -> create("podgroups", group));
    }

    private boolean create(String plural, ObjectNode object) {
        try {
            return api.create(plural, object, false);
        } catch (KubernetesClientException e) {
            throw refusal(
                    object.get("kind").asText() + " "
                            + object.at("/metadata/name").asText(),
                    e);
        }
    }

    private void createPod(StoredJob job, PodFactory factory, PodPlan place, int attempt, boolean dryRun) {
        String template = "the template of role " + place.role().name() + " is invalid: ";
        try {
            ObjectNode pod = factory.build(place);
            if (!api.create("pods", pod, dryRun)) {
                requireOwned("pods", pod, job);
            }
        } catch (InvalidJobException e) {
            throw new Refusal(Reason.INVALID_SPEC, template + e.getMessage());
        } catch (KubernetesClientException e) {
            throw isMalformed(e)
                    ? new Refusal(
                            Reason.INVALID_SPEC,
                            template
                                    + message(e)
                                            .replaceFirst("^Pod (in version .*? as a Pod|\".*?\" is invalid): ", ""))
                    : refusal("pod " + place.name(attempt), e);
        }
    }

    private void requireOwned(String plural, ObjectNode object, StoredJob job) {
        if (!api.isOwned(plural, object, job)) {
            throw new Refusal(
                    Reason.NAME_CONFLICT,
                    "a " + object.get("kind").asText() + " named "
                            + object.at("/metadata/name").asText()
                            + " exists and is not this job's: delete it, or rename the job");
        }
    }

    // Webhooks and admission policies use the same codes as validation, but what they refuse may pass later.
    private static boolean isMalformed(KubernetesClientException e) {
        String message = message(e);
        return Set.of(400, 413, 422).contains(e.getCode())
                && !message.contains("admission webhook")
                && !message.contains("ValidatingAdmissionPolicy");
    }

    private static RuntimeException refusal(String what, KubernetesClientException e) {
        String message = message(e);
        boolean passing = e.getCode() < 400
                || e.getCode() == 409
                || e.getCode() == 429
                || (e.getCode() >= 500 && !message.contains("webhook"));
        if (passing) {
            return e;
        }
        boolean quota = message.contains("exceeded quota") || message.contains("failed quota");
        return new Refusal(
                quota ? Reason.QUOTA_EXCEEDED : Reason.ADMISSION_REFUSED,
                what + " cannot be created: " + message.replaceFirst("^\\S+ \".*?\" is forbidden: ", ""));
    }

    private static String message(KubernetesClientException e) {
        return String.valueOf(
                e.getStatus() == null ? e.getMessage() : e.getStatus().getMessage());
    }

    private static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;
        final Reason reason;

        Refusal(Reason reason, String message) {
            super(message);
            this.reason = reason;
        }
    }
}
