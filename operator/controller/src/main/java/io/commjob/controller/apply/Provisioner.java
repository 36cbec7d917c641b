package io.commjob.controller.apply;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.status.HttpApi;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.build.ObstacleException;
import io.commjob.controller.build.PodFactory;
import io.commjob.controller.build.Surroundings;
import io.commjob.controller.kube.ApiReader;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.model.Names;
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
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Creates one job's pods, after what they need. */
public final class Provisioner {
    private final ApiWriter api;
    private final ApiReader reader;
    private final Settings settings;
    private final SupportKeeper support;

    /** The attempt whose templates are checked and whose PodGroup exists. It only saves requests. */
    private int preparedAttempt = -1;

    public Provisioner(ApiWriter api, ApiReader reader, Settings settings, SupportKeeper support) {
        this.api = api;
        this.reader = reader;
        this.settings = settings;
        this.support = support;
    }

    /** Returns why a pod or a supporting object could not be created, or null if all were. */
    public @Nullable Obstacle create(ObservedJob observed, CommJobStatus status, List<PodPlan> wanted) {
        // If the job has changed, the informer will bring it again.
        StoredJob job = reader.whole(observed.stored()).orElse(null);
        if (job == null) {
            return null;
        }
        PodFactory factory = new PodFactory(settings, job, status, surroundings(job.namespace()));
        List<PodPlan> pods =
                wanted.stream().map(pod -> factory.plan().pod(pod.index())).toList();
        int attempt = status.attempt();
        try {
            if (preparedAttempt != attempt || observed.pods().isEmpty()) {
                new GangScheduling(job, factory.plan(), status).requireSupported();
                dryRunOtherRoles(factory);
                createPodGroup(factory, status, wanted);
                preparedAttempt = attempt;
            }
            support.createAll(observed, status, Instant.now());
            // Create one pod first: if the API server refuses it, it would probably refuse all.
            createPod(factory, pods.getFirst(), false);
            ApiWriter.forEach(pods.stream().skip(1), pod -> createPod(factory, pod, false));
            return null;
        } catch (ObstacleException e) {
            return e.obstacle();
        }
    }

    private Surroundings surroundings(String namespace) {
        Map<String, JsonNode> configMaps = new ConcurrentHashMap<>();
        return new Surroundings(
                reader.list(namespace, "limitranges").toList(),
                name -> configMaps.computeIfAbsent(name, _ -> reader.get("v1", namespace, "configmaps", name)));
    }

    /** Finds an error in any role's template before the first pod exists. */
    private void dryRunOtherRoles(PodFactory factory) {
        JobPlan plan = factory.plan();
        for (RolePlan role : plan.roles().subList(1, plan.roles().size())) {
            try {
                createPod(factory, plan.pod(role.firstPod()), true);
            } catch (ObstacleException e) {
                if (e.obstacle().reason() == Reason.INVALID_SPEC) {
                    throw e;
                }
            }
        }
    }

    /** When all pods are new their sizes may be too, so the group is made afresh. */
    private void createPodGroup(PodFactory factory, CommJobStatus status, List<PodPlan> wanted) {
        int stage = wanted.getFirst().role().sequence().stage();
        List<RolePlan> roles = factory.plan().roles().stream()
                .filter(role -> role.sequence().stage() == stage)
                .toList();
        boolean allPodsNew =
                wanted.size() == roles.stream().mapToInt(RolePlan::podCount).sum();
        GangScheduling gang = new GangScheduling(factory.job(), factory.plan(), status);
        gang.volcanoPodGroup().ifPresent(group -> {
            try {
                gang.withSpec(group, factory, roles);
                if (!api.create("podgroups", group, false) && allPodsNew) {
                    api.deleteByName("podgroups", group);
                    api.create("podgroups", group, false);
                }
            } catch (InvalidJobException e) {
                throw new ObstacleException(Reason.INVALID_SPEC, "a template is invalid: " + e.getMessage());
            } catch (KubernetesClientException e) {
                throw Refusals.explain("PodGroup " + group.at("/metadata/name").asText(), e);
            }
        });
    }

    private void createPod(PodFactory factory, PodPlan podPlan, boolean dryRun) {
        String template = "the template of role " + podPlan.role().name() + " is invalid: ";
        try {
            ObjectNode pod = factory.build(podPlan);
            pod.withObject("/metadata/annotations")
                    .put(HttpApi.TOKEN_ANNOTATION, UUID.randomUUID().toString());
            if (!api.create("pods", pod, dryRun)) {
                Refusals.requireOwned(reader, "pods", pod, factory.job());
            }
        } catch (InvalidJobException e) {
            throw new ObstacleException(Reason.INVALID_SPEC, template + e.getMessage());
        } catch (KubernetesClientException e) {
            if (!Refusals.isMalformed(e)) {
                throw Refusals.explain("pod " + factory.name(podPlan), e);
            }
            String detail = Refusals.message(e).replaceFirst("^Pod (in version .*? as a Pod|\".*?\" is invalid): ", "");
            String sidecar = "spec.initContainers["
                    + podPlan.role().template().at("/spec/initContainers").size() + "].resources";
            if (detail.startsWith(sidecar)) {
                throw new ObstacleException(
                        Reason.ADMISSION_REFUSED,
                        "the resources of the sidecar " + Names.SIDECAR
                                + " are refused; change them with transport.resources: "
                                + detail.replace(sidecar, "resources"));
            }
            throw new ObstacleException(Reason.INVALID_SPEC, template + detail);
        }
    }
}
