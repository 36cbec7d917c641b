package io.commjob.lifecycle.plan;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.crds.CommJobSpec;
import io.commjob.crds.Limits;
import io.commjob.crds.Mpi;
import io.commjob.crds.NodeCheck;
import io.commjob.crds.Role;
import io.commjob.crds.RunPolicy;
import io.commjob.crds.RunPolicy.KeepPods;
import io.commjob.crds.Scheduling;
import io.commjob.crds.Transport;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Checks a spec and fills in its defaults. Each error names the field. The CRD's rules refuse the same mistakes. */
final class Validation {
    private static final int MAX_HOST_NAME_CHARS = 63;
    private static final BigDecimal MIN_ARENA_BYTES = BigDecimal.valueOf(Units.MIB);
    private static final BigDecimal MAX_ARENA_BYTES = BigDecimal.valueOf(1L << 40);

    /** With less, healthy sidecars would miss their heartbeats. */
    private static final Duration MIN_PEER_TIMEOUT = Duration.ofSeconds(1);

    private Validation() {}

    static JobPlan plan(String name, CommJobSpec spec) {
        require(
                name.matches("[a-z]([-a-z0-9]*[a-z0-9])?"),
                "metadata.name must start with a letter and hold only lower-case letters, digits and dashes");
        Transport transport = requireNonNullElse(
                spec.transport(), new Transport(null, null, null, null, null, null, null, null, null, null));
        List<String> successRoles = list("spec.successRoles", spec.successRoles(), Limits.MAX_ROLES);
        JobPlan plan = new JobPlan(
                name,
                roles(name, spec, transport, successRoles),
                transport(transport),
                duration("spec.collectiveTimeout", spec.collectiveTimeout(), Limits.DEFAULT_COLLECTIVE_TIMEOUT),
                Collections.max(List.of(
                        MIN_PEER_TIMEOUT,
                        duration("spec.peerTimeout", spec.peerTimeout(), Limits.DEFAULT_PEER_TIMEOUT))),
                spec.stallWarning() == null ? null : duration("spec.stallWarning", spec.stallWarning(), ""),
                scheduling(spec.scheduling()),
                policy(requireNonNullElse(spec.runPolicy(), new RunPolicy(null, null, null, null, null, null, null))),
                spec.mpi() != null && spec.mpi().collectives() == Mpi.Collectives.COMMJOB,
                spec.stallTimeout() == null ? null : duration("spec.stallTimeout", spec.stallTimeout(), ""),
                spec.torchBackend() == CommJobSpec.TorchBackend.COMMJOB,
                successRoles,
                spec.nodeCheck() == null ? null : nodeCheck(spec.nodeCheck()));
        checkCombinations(plan);
        return plan;
    }

    private static void checkCombinations(JobPlan plan) {
        boolean needsLauncher = plan.isFlexible() || plan.nodeCheck() != null || plan.torchBackend();
        for (RolePlan role : plan.roles()) {
            String path = "spec.roles[" + plan.roles().indexOf(role) + "]";
            require(
                    !needsLauncher || !role.usesEntrypoint(),
                    path + ".template.spec.containers[0] " + Limits.LAUNCHER_MESSAGE);
            require(
                    !plan.launchesOnce()
                            || (plan.successRoles().isEmpty()
                                    && role.sequence().stage() == 0
                                    && role.sequence().awaitsReady().isEmpty()),
                    Limits.ONCE_ROLES_MESSAGE);
        }
        require(
                plan.scheduling() == null || plan.scheduling().gang() != Scheduling.Gang.KUEUE || plan.hasFixedPods(),
                Limits.KUEUE_MESSAGE);
    }

    private static JobPlan.CheckPlan nodeCheck(NodeCheck check) {
        return new JobPlan.CheckPlan(
                list("spec.nodeCheck.command", check.command(), Limits.MAX_CHECK_WORDS),
                requireNonNullElse(check.links(), true),
                duration("spec.nodeCheck.timeout", check.timeout(), Limits.DEFAULT_CHECK_TIMEOUT),
                inRange(
                        "spec.nodeCheck.failureLimit",
                        requireNonNullElse(check.failureLimit(), Limits.DEFAULT_NODE_FAILURE_LIMIT),
                        1,
                        Integer.MAX_VALUE));
    }

    private static List<RolePlan> roles(String job, CommJobSpec spec, Transport transport, List<String> successRoles) {
        List<Role> roles = list("spec.roles", spec.roles(), Limits.MAX_ROLES);
        require(!roles.isEmpty(), "spec.roles needs at least one role");
        long jobArena = arena(
                "spec.sharedMemory",
                requireNonNullElse(spec.sharedMemory(), new Quantity(Limits.DEFAULT_SHARED_MEMORY)));
        Map<String, String> jobResources =
                resources("spec.transport.resources", requireNonNullElse(transport.resources(), Map.of()));

        boolean once = roles.getFirst().launch() == Role.Launch.ONCE;
        List<RolePlan> plans = new ArrayList<>();
        Set<String> names = new HashSet<>();
        RoleSizes sizes = new RoleSizes(roles, spec.pods());
        RoleSequence sequence = new RoleSequence(roles, successRoles);
        int podCount = 0;
        int firstRank = 0;
        for (Role role : roles) {
            String path = "spec.roles[" + plans.size() + "]";
            String name = requireNonNullElse(role.name(), "");
            require(
                    name.matches(Limits.LABEL_PATTERN),
                    path + ".name must be a word of lower-case letters, digits and dashes");
            require(names.add(name), "spec.roles must have different names, but " + name + " is used twice");
            int pods = sizes.pods(role);
            RolePlan.Size size = sizes.size(role);
            Role.Launch launch = requireNonNullElse(role.launch(), once ? Role.Launch.ONCE : Role.Launch.PER_RANK);
            require((launch == Role.Launch.ONCE) == once, path + "." + Limits.ONCE_MESSAGE);
            int ranksPerPod = inRange(
                    path + ".ranksPerPod",
                    requireNonNullElse(role.ranksPerPod(), 1),
                    once ? 0 : 1,
                    Limits.MAX_RANKS_PER_POD);
            require(
                    ranksPerPod > 0 || (plans.isEmpty() && pods == 1 && !size.elastic() && roles.size() > 1),
                    path + ".ranksPerPod " + Limits.NO_RANKS_MESSAGE);
            String lastHost =
                    job + "-" + name + "-" + ((size.elastic() || size.spares() > 0 ? Limits.MAX_PODS : pods) - 1);
            require(
                    lastHost.length() <= MAX_HOST_NAME_CHARS,
                    "shorten the job's name or the role's name: the host name " + lastHost + " must be at most "
                            + MAX_HOST_NAME_CHARS + " characters");
            Map<String, Quantity> ownResources =
                    role.transport() == null ? null : role.transport().resources();
            if (ownResources == null && ranksPerPod == 0) {
                ownResources = Map.of(); // its sidecar moves no data, so it must not hold a device
            }
            plans.add(new RolePlan(
                    name,
                    pods,
                    ranksPerPod,
                    launch,
                    sizes.firstPod(role),
                    firstRank,
                    role.sharedMemory() == null ? jobArena : arena(path + ".sharedMemory", role.sharedMemory()),
                    ownResources == null ? jobResources : resources(path + ".transport.resources", ownResources),
                    template(path + ".template", role.template()),
                    size,
                    sequence.of(role)));
            require(
                    !plans.getLast().usesEntrypoint() || ranksPerPod == 1 || role.launch() == Role.Launch.PER_POD,
                    path + ".template.spec.containers[0] " + Limits.COMMAND_MESSAGE);
            podCount += pods + size.spares();
            firstRank += pods * ranksPerPod;
        }
        require(
                podCount <= Limits.MAX_PODS,
                "spec.roles has " + podCount + " pods, but a job has at most " + Limits.MAX_PODS);
        require(
                firstRank <= Limits.MAX_RANKS,
                "spec.roles has " + firstRank + " ranks, but a job has at most " + Limits.MAX_RANKS);
        require(
                !once || !plans.getFirst().app().path("command").isEmpty(),
                "spec.roles[0].template.spec.containers[0] " + Limits.ONCE_COMMAND_MESSAGE);
        return List.copyOf(plans);
    }

    private static JsonNode template(String path, @Nullable JsonNode given) {
        JsonNode template = requireNonNullElse(given, JsonNodeFactory.instance.missingNode());
        JsonNode app = template.at("/spec/containers").path(0);
        require(app.isObject(), path + ".spec.containers needs at least one container, the app");
        require(app.path("name").isTextual(), path + ".spec.containers[0] needs a name");
        for (String field : List.of("command", "args")) {
            JsonNode words = app.path(field);
            require(
                    !app.hasNonNull(field)
                            || (words.isArray() && words.valueStream().allMatch(JsonNode::isTextual)),
                    path + ".spec.containers[0]." + field + " must be a list of strings: quote numbers");
        }
        return template;
    }

    private static JobPlan.TransportPlan transport(Transport transport) {
        Map<String, String> env = requireNonNullElse(transport.env(), Map.of());
        require(env.size() <= 64, "spec.transport.env must have at most 64 entries");
        env.forEach((name, value) -> require(
                (name.startsWith("UCX_") || name.startsWith("FI_")) && value != null,
                "spec.transport.env can give values only to UCX_* and FI_* variables: put " + name
                        + " in the template"));
        List<String> networks = list("spec.transport.networks", transport.networks(), 16);
        String interfaceName = requireNonNullElse(transport.interfaceName(), networks.isEmpty() ? "" : "net1");
        require(interfaceName.length() <= 15, "spec.transport.interfaceName must be at most 15 characters");
        Transport.Backend backend = requireNonNullElse(transport.backend(), Transport.Backend.UCX);
        Transport.Rdma rdma = requireNonNullElse(transport.rdma(), Transport.Rdma.PREFERRED);
        return new JobPlan.TransportPlan(
                new SidecarSettings.TransportSettings(
                        SidecarSettings.Backend.valueOf(backend.name()),
                        SidecarSettings.Rdma.valueOf(rdma.name()),
                        requireNonNullElse(transport.sameNodeMemory(), false),
                        interfaceName),
                list("spec.transport.claims", transport.claims(), 16),
                list("spec.transport.devices", transport.devices(), 16),
                networks,
                requireNonNullElse(transport.lockMemory(), false),
                new TreeMap<>(env));
    }

    private static @Nullable Scheduling scheduling(@Nullable Scheduling scheduling) {
        if (scheduling != null) {
            require(scheduling.gang() != null, "spec.scheduling.gang must be Kueue or Volcano");
            require(
                    scheduling.gang() != Scheduling.Gang.KUEUE || scheduling.queue() != null,
                    "spec.scheduling.queue must name a LocalQueue for Kueue");
        }
        return scheduling;
    }

    private static JobPlan.Policy policy(RunPolicy policy) {
        List<Integer> codes = list("spec.runPolicy.fatalExitCodes", policy.fatalExitCodes(), 255);
        codes.forEach(code -> inRange("each of spec.runPolicy.fatalExitCodes", code, 1, 255));
        int backoffLimit = requireNonNullElse(policy.backoffLimit(), Limits.DEFAULT_BACKOFF_LIMIT);
        return new JobPlan.Policy(
                inRange("spec.runPolicy.backoffLimit", backoffLimit, 0, Integer.MAX_VALUE),
                Set.copyOf(codes),
                seconds("spec.runPolicy.activeDeadlineSeconds", policy.activeDeadlineSeconds(), 1, Limits.MAX_SECONDS),
                seconds(
                        "spec.runPolicy.startupDeadlineSeconds",
                        policy.startupDeadlineSeconds(),
                        1,
                        Limits.MAX_SECONDS),
                seconds(
                        "spec.runPolicy.ttlSecondsAfterFinished",
                        policy.ttlSecondsAfterFinished(),
                        0,
                        Integer.MAX_VALUE),
                requireNonNullElse(policy.keepPods(), KeepPods.ALWAYS),
                requireNonNullElse(policy.suspend(), false),
                inRange(
                        "spec.runPolicy.disruptionLimit",
                        requireNonNullElse(policy.disruptionLimit(), Integer.MAX_VALUE),
                        0,
                        Integer.MAX_VALUE),
                seconds("spec.runPolicy.resetAfterSeconds", policy.resetAfterSeconds(), 1, Limits.MAX_SECONDS),
                Duration.ofSeconds(inRange(
                        "spec.runPolicy.resizeWaitSeconds",
                        requireNonNullElse(policy.resizeWaitSeconds(), Limits.DEFAULT_RESIZE_WAIT_SECONDS),
                        0,
                        Limits.MAX_SECONDS)),
                Duration.ofSeconds(inRange(
                        "spec.runPolicy.growIntervalSeconds",
                        requireNonNullElse(policy.growIntervalSeconds(), Limits.DEFAULT_GROW_INTERVAL_SECONDS),
                        0,
                        Limits.MAX_SECONDS)));
    }

    private static long arena(String path, Quantity size) {
        return Units.quantity(size.toString())
                .filter(bytes -> bytes.compareTo(MIN_ARENA_BYTES) >= 0 && bytes.compareTo(MAX_ARENA_BYTES) <= 0)
                .orElseThrow(() -> new InvalidJobException(path + " " + Limits.SHARED_MEMORY_MESSAGE))
                .setScale(0, RoundingMode.CEILING)
                .longValueExact();
    }

    private static Map<String, String> resources(String path, Map<String, Quantity> given) {
        require(given.size() <= 16, path + " must have at most 16 entries");
        Map<String, String> resources = new TreeMap<>();
        given.forEach((name, amount) -> {
            String text = String.valueOf(amount);
            require(Units.quantity(text).isPresent(), path + "." + name + " must be a quantity such as 1, 500m or 2Gi");
            resources.put(name, text);
        });
        return resources;
    }

    private static Duration duration(String path, @Nullable String text, String fallback) {
        return Units.duration(requireNonNullElse(text, fallback))
                .orElseThrow(() -> new InvalidJobException(path + " " + Limits.DURATION_MESSAGE));
    }

    private static @Nullable Duration seconds(String path, @Nullable Integer seconds, int min, int max) {
        return seconds == null ? null : Duration.ofSeconds(inRange(path, seconds, min, max));
    }

    static <T> List<T> list(String path, @Nullable List<T> given, int max) {
        List<T> items = requireNonNullElse(given, List.of());
        require(items.size() <= max, path + " must have at most " + max + " entries");
        require(items.stream().allMatch(Objects::nonNull), path + " has an empty entry: remove it");
        return List.copyOf(items);
    }

    static int inRange(String path, int value, int min, int max) {
        require(value >= min && value <= max, path + " must be from " + min + " to " + max);
        return value;
    }

    static void require(boolean holds, String message) {
        if (!holds) {
            throw new InvalidJobException(message);
        }
    }
}
