package io.commjob.controller.apply;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.build.PodFactory;
import io.commjob.controller.build.SupportObjects;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.Reason;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.security.SecureRandom;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Creates one job's pods and supporting objects, and explains why the API server refuses one. */
public final class Provisioner {
    private static final SecureRandom RANDOM = new SecureRandom();

    private final ApiWriter api;
    private final Settings settings;

    // What is already done for this attempt. It only saves requests, so a restarted operator may repeat it.
    private int attempt = -1;
    private boolean templatesChecked;
    private final Set<String> createdKinds = new HashSet<>();

    public Provisioner(ApiWriter api, Settings settings) {
        this.api = api;
        this.settings = settings;
    }

    /** Returns why a pod or a supporting object could not be created, or null if all were. */
    public @Nullable Obstacle create(ObservedJob observed, CommJobStatus status, List<PodPlan> pods) {
        PodFactory factory = new PodFactory(settings, observed.stored(), observed.plan(), status);
        if (attempt != status.attempt()) {
            attempt = status.attempt();
            templatesChecked = false;
            createdKinds.clear();
        }
        try {
            if (!templatesChecked) {
                dryRunOtherRoles(factory);
                templatesChecked = true;
            }
            createSupport(observed, status);
            // Create one pod first: if the API server refuses it, it would probably refuse all.
            createPod(factory, pods.getFirst(), false);
            ApiWriter.forEach(pods.stream().skip(1), pod -> createPod(factory, pod, false));
            return null;
        } catch (CreateException e) {
            return new Obstacle(e.reason, String.valueOf(e.getMessage()));
        }
    }

    /** Finds an error in any role's template before the first pod exists. */
    private void dryRunOtherRoles(PodFactory factory) {
        JobPlan plan = factory.plan();
        for (RolePlan role : plan.roles().subList(1, plan.roles().size())) {
            try {
                createPod(factory, plan.pod(role.firstPod()), true);
            } catch (CreateException e) {
                if (e.reason == Reason.INVALID_SPEC) {
                    throw e;
                }
            }
        }
    }

    private void createSupport(ObservedJob observed, CommJobStatus status) {
        StoredJob job = observed.stored();
        Map<String, ObjectNode> objects = new LinkedHashMap<>();
        objects.put("services", SupportObjects.service(job));
        byte[] secret = new byte[32];
        RANDOM.nextBytes(secret);
        objects.put("secrets", SupportObjects.secret(job, secret));
        if (settings.networkPolicies()) {
            objects.put("networkpolicies", SupportObjects.networkPolicy(job));
        }
        new GangScheduling(job, observed.plan(), status)
                .volcanoPodGroup()
                .ifPresent(group -> objects.put("podgroups", group));

        boolean createdBefore = status.attempt() > 0 || !observed.pods().isEmpty();
        objects.keySet().removeAll(createdKinds);
        objects.forEach((plural, object) -> {
            try {
                // Only the Service has the job's plain name. The other objects' names are unique.
                if (!api.create(plural, object, false) && plural.equals("services")) {
                    requireOwned(plural, object, job);
                }
            } catch (KubernetesClientException e) {
                // A full quota refuses an object before the API server sees that it exists.
                if (!createdBefore || !isQuota(e)) {
                    throw explain(object.get("kind").asText() + " " + name(object), e);
                }
            }
            createdKinds.add(plural);
        });
    }

    private void createPod(PodFactory factory, PodPlan podPlan, boolean dryRun) {
        String template = "the template of role " + podPlan.role().name() + " is invalid: ";
        try {
            ObjectNode pod = factory.build(podPlan);
            if (!api.create("pods", pod, dryRun)) {
                requireOwned("pods", pod, factory.job());
            }
        } catch (InvalidJobException e) {
            throw new CreateException(Reason.INVALID_SPEC, template + e.getMessage());
        } catch (KubernetesClientException e) {
            if (!isMalformed(e)) {
                throw explain("pod " + podPlan.name(attempt), e);
            }
            String detail = message(e).replaceFirst("^Pod (in version .*? as a Pod|\".*?\" is invalid): ", "");
            throw new CreateException(Reason.INVALID_SPEC, template + detail);
        }
    }

    private void requireOwned(String plural, ObjectNode object, StoredJob job) {
        if (!api.isOwned(plural, object, job)) {
            throw new CreateException(
                    Reason.NAME_CONFLICT,
                    "a " + object.get("kind").asText() + " named " + name(object)
                            + " exists and is not this job's: delete it, or rename the job");
        }
    }

    private static String name(ObjectNode object) {
        return object.at("/metadata/name").asText();
    }

    // Webhooks and admission policies use the same status codes as validation, but may accept the pod later.
    private static boolean isMalformed(KubernetesClientException e) {
        String message = message(e);
        return Set.of(400, 413, 422).contains(e.getCode())
                && !message.contains("admission webhook")
                && !message.contains("ValidatingAdmissionPolicy");
    }

    private static RuntimeException explain(String what, KubernetesClientException e) {
        String message = message(e);
        boolean retriable = e.getCode() < 400
                || e.getCode() == 409
                || e.getCode() == 429
                || (e.getCode() >= 500 && !message.contains("webhook"));
        if (retriable) {
            return e;
        }
        return new CreateException(
                isQuota(e) ? Reason.QUOTA_EXCEEDED : Reason.ADMISSION_REFUSED,
                what + " cannot be created: " + message.replaceFirst("^\\S+ \".*?\" is forbidden: ", ""));
    }

    private static boolean isQuota(KubernetesClientException e) {
        return message(e).contains("exceeded quota") || message(e).contains("failed quota");
    }

    private static String message(KubernetesClientException e) {
        return String.valueOf(
                e.getStatus() == null ? e.getMessage() : e.getStatus().getMessage());
    }

    private static final class CreateException extends RuntimeException {
        private static final long serialVersionUID = 1;
        final Reason reason;

        CreateException(Reason reason, String message) {
            super(message);
            this.reason = reason;
        }
    }
}
