package io.commjob.controller.build;

import static io.commjob.controller.build.Amounts.CPU;
import static io.commjob.controller.build.Amounts.MEMORY;
import static io.commjob.controller.build.Amounts.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.controller.model.Json;
import io.commjob.crds.CommJobStatus.SidecarOptions;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.RolePlan;
import io.commjob.lifecycle.plan.Units;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Sets the sidecar's requests and limits. Its memory includes the arenas, a Guaranteed pod stays Guaranteed, and it has
 * a CPU limit if the app has one, since a quota may require that.
 */
final class SidecarResources {
    /** The chart's memory covers this many ranks. Each further one adds to the engine's MemoryBudget. */
    private static final int INCLUDED_RANKS = 4;

    private static final long BYTES_PER_RANK = 5 * Units.MIB;
    private static final long BYTES_PER_RDMA_PORT = 40 * Units.MIB;

    /** The sidecar opens at most this many, unless the job names more. */
    private static final int DEFAULT_RDMA_PORTS = 2;

    private static final BigDecimal HALF = new BigDecimal("0.5");

    private static final BigDecimal SHARE_OF_APP = new BigDecimal("0.0625");

    private SidecarResources() {}

    /** Call it before the sidecar is added to the pod's spec. */
    static void add(
            SidecarOptions options,
            JobPlan.TransportPlan transport,
            RolePlan role,
            ObjectNode spec,
            ObjectNode sidecar) {
        Map<String, String> requested = role.sidecarResources();
        ObjectNode requests = Json.object(Json.object(sidecar, "resources"), "requests");
        ObjectNode limits = Json.object(Json.object(sidecar, "resources"), "limits");
        requested.forEach(requests::put);
        requested.forEach(limits::put);

        BigDecimal sidecarMemory =
                Units.quantity(requested.getOrDefault(MEMORY, options.memory())).orElseThrow();
        String memory = text(
                MEMORY,
                sidecarMemory.add(BigDecimal.valueOf(
                        role.volumeBytes() + (requested.containsKey(MEMORY) ? 0 : extraBytes(transport, role)))));
        requests.put(MEMORY, memory);
        limits.put(MEMORY, memory);

        BigDecimal fitting = fittingCpu(role);
        if (!requested.containsKey(CPU) && isGuaranteed(spec)) {
            String cpu = shared(atLeast(fitting, reservedCpu(options, spec)));
            requests.put(CPU, cpu);
            limits.put(CPU, cpu);
        } else if (!requested.containsKey(CPU)) {
            requests.put(CPU, atLeast(fitting, options.cpuRequest()));
            if (role.app().at("/resources/limits").has(CPU)) {
                limits.put(CPU, atLeast(fitting.multiply(BigDecimal.TWO), options.cpuLimit()));
            }
        }
    }

    static String bytes(long count) {
        return text(MEMORY, BigDecimal.valueOf(count));
    }

    /**
     * On a busy node, containers get CPU time in proportion to their requests, so the sidecar's grows with the app's. Its
     * work grows with the ranks, and half a core for each is the most that it asks for.
     */
    private static BigDecimal fittingCpu(RolePlan role) {
        JsonNode resources = role.app().path("resources");
        return Amounts.of(resources.path("requests"), CPU)
                .or(() -> Amounts.of(resources.path("limits"), CPU))
                .orElse(BigDecimal.ZERO)
                .multiply(SHARE_OF_APP)
                .min(HALF.multiply(BigDecimal.valueOf(role.ranksPerPod())));
    }

    private static long extraBytes(JobPlan.TransportPlan transport, RolePlan role) {
        boolean hasDevices = !transport.claims().isEmpty()
                || !transport.devices().isEmpty()
                || role.sidecarResources().keySet().stream().anyMatch(name -> name.contains("/"));
        int ports = hasDevices && transport.settings().rdma() != SidecarSettings.Rdma.DISABLED
                ? Math.max(DEFAULT_RDMA_PORTS, transport.devices().size())
                : 0;
        return Math.max(0, role.ranksPerPod() - INCLUDED_RANKS) * BYTES_PER_RANK + ports * BYTES_PER_RDMA_PORT;
    }

    /** Whole CPUs would be exclusive, and a node with full-pcpus-only rejects an odd number of those. */
    private static String shared(String cpu) {
        BigDecimal cores = Units.quantity(cpu).orElseThrow();
        return cores.remainder(BigDecimal.TWO).compareTo(BigDecimal.ONE) == 0
                ? text(CPU, cores.subtract(new BigDecimal("0.001")))
                : cpu;
    }

    private static String atLeast(BigDecimal cores, String quantity) {
        return cores.compareTo(Units.quantity(quantity).orElseThrow()) > 0 ? text(CPU, cores) : quantity;
    }

    /** In a Guaranteed pod the request equals the limit, so scale it to the app's CPU to keep a small pod small. */
    private static String reservedCpu(SidecarOptions options, JsonNode spec) {
        BigDecimal app = Amounts.of(spec.at("/resources/limits"), CPU)
                .or(() -> Amounts.of(spec.at("/containers/0/resources/limits"), CPU))
                .orElseThrow();
        return text(
                CPU,
                app.multiply(HALF)
                        .max(HALF)
                        .min(Units.quantity(options.cpuLimit()).orElseThrow()));
    }

    private static boolean isGuaranteed(JsonNode spec) {
        if (!spec.at("/resources/requests").isEmpty()
                || !spec.at("/resources/limits").isEmpty()) {
            return requestsEqualLimits(spec);
        }
        return Stream.of("initContainers", "containers")
                .flatMap(list -> spec.path(list).valueStream())
                .allMatch(SidecarResources::requestsEqualLimits);
    }

    private static boolean requestsEqualLimits(JsonNode owner) {
        return Stream.of(CPU, MEMORY).allMatch(name -> {
            Optional<BigDecimal> limit = Amounts.of(owner.at("/resources/limits"), name);
            Optional<BigDecimal> request =
                    Amounts.of(owner.at("/resources/requests"), name).or(() -> limit);
            return limit.isPresent() && request.orElseThrow().compareTo(limit.get()) == 0;
        });
    }

    /** Makes room in a pod's own requests and limits, if it has any, for a container that the operator adds. */
    static void addToPodLevel(JsonNode spec, JsonNode container) {
        JsonNode requests = container.at("/resources/requests");
        addToPodLevel(spec.at("/resources/requests"), requests, requests);
        addToPodLevel(spec.at("/resources/limits"), container.at("/resources/limits"), requests);
    }

    private static void addToPodLevel(JsonNode podLevel, JsonNode share, JsonNode fallback) {
        if (podLevel instanceof ObjectNode amounts) {
            for (String name : amounts.propertyStream().map(Map.Entry::getKey).toList()) {
                Optional<BigDecimal> extra = Amounts.of(share, name).or(() -> Amounts.of(fallback, name));
                Amounts.of(amounts, name)
                        .flatMap(old -> extra.map(old::add))
                        .ifPresent(sum -> amounts.put(name, text(name, sum)));
            }
        }
    }
}
