package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.Ports;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.util.LinkedHashMap;
import java.util.Map;

/** Gives the app's container its launcher, variables, shared volume and host ports. */
record AppContainer(StoredJob job, JobPlan plan, PodPlan podPlan, Surroundings surroundings) {
    void configure(ObjectNode app, int attempt, CommJobStatus.Assignment assigned) {
        RolePlan role = podPlan.role();
        String master = plan.masterPod().hostName() + "." + job.name() + "." + job.namespace() + ".svc";
        int masterPort = HostPorts.masterPort(plan, assigned);
        LauncherConfig launch = plan.launcherConfig(podPlan, PodDirectory.DEFAULT, master, masterPort);
        Map<String, String> defaults = new LinkedHashMap<>(launch.environment());
        if (!plan.isFlexible()) {
            defaults.put(LauncherConfig.COMPLETION_INDEX, Integer.toString(podPlan.indexInRole()));
        }
        if (role.usesEntrypoint()) {
            defaults.putAll(launch.processEnvironment(attempt));
            Json.putDefault(app, "terminationMessagePolicy", "FallbackToLogsOnError");
            setVariables(app, defaults);
        } else if (app.path("envFrom").isEmpty()) {
            wrap(app, launch, Map.of());
            setVariables(app, defaults);
        } else {
            // A variable in env would override the user's from envFrom, which may be a Secret that we cannot read.
            defaults.replaceAll((name, value) -> sourceOf(name).equals(name) ? value : "$(" + sourceOf(name) + ")");
            wrap(app, launch, defaults);
        }
        Json.list(app, "volumeMounts")
                .addObject()
                .put("name", PodFactory.SHARED_VOLUME)
                .put("mountPath", PodDirectory.DEFAULT.root().toString());
        if (HostPorts.needed(role)) {
            useHostNetwork(app, HostPorts.of(podPlan, assigned), masterPort);
        }
    }

    private static void wrap(ObjectNode app, LauncherConfig launch, Map<String, String> defaults) {
        ArrayNode command = Json.list(app, "command");
        ArrayNode wrapped = app.putArray("command");
        launch.commandPrefix(app.path("terminationMessagePath").asText("/dev/termination-log"), defaults)
                .forEach(wrapped::add);
        wrapped.addAll(command);
    }

    private void setVariables(ObjectNode app, Map<String, String> defaults) {
        ArrayNode userEnv = Json.list(app, "env");
        ArrayNode env = app.putArray("env");
        ArrayNode derived = app.arrayNode();
        defaults.forEach((name, value) -> {
            if (userSets(name)) {
                return;
            }
            if (userSets(sourceOf(name))) {
                derived.addObject().put("name", name).put("value", "$(" + sourceOf(name) + ")");
            } else {
                env.addObject().put("name", name).put("value", value);
            }
        });
        env.addAll(userEnv).addAll(derived);
    }

    private boolean userSets(String name) {
        JsonNode app = podPlan.role().app();
        return Json.named(app.path("env"), name).isPresent()
                || surroundings.variable(app, name).isPresent();
    }

    /** torchrun's rendezvous must use the user's own MASTER_ADDR and MASTER_PORT. */
    private static String sourceOf(String name) {
        return name.replace("PET_MASTER_", "MASTER_");
    }

    private void useHostNetwork(ObjectNode app, Ports ports, int masterPort) {
        Json.list(app, "env")
                .addObject()
                .put("name", LauncherConfig.HOST_ADDRESS)
                .putObject("valueFrom")
                .putObject("fieldRef")
                .put("fieldPath", "status.podIP");
        // Declared here, because older schedulers overlook the ports of native sidecars.
        declareHostPort(app, ports.control());
        declareHostPort(app, ports.data());
        if (podPlan.index() == plan.masterPod().index()) {
            declareHostPort(
                    app,
                    surroundings
                            .variable(podPlan.role().app(), "MASTER_PORT")
                            .filter(text -> text.matches("[1-9][0-9]{0,4}"))
                            .map(Integer::valueOf)
                            .orElse(masterPort));
        }
    }

    private static void declareHostPort(ObjectNode app, int port) {
        ArrayNode ports = Json.list(app, "ports");
        if (ports.valueStream()
                .noneMatch(declared -> declared.path("containerPort").asInt() == port)) {
            ports.addObject().put("containerPort", port).put("hostPort", port);
        }
    }
}
