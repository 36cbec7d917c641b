package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Settings;
import io.commjob.lifecycle.plan.RolePlan;
import io.commjob.lifecycle.plan.Units;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Sets the sidecar's requests and limits. Its memory includes the arenas, a Guaranteed pod stays Guaranteed, and it has
 * a CPU limit if the app has one, since a quota may require that.
 */
final class SidecarResources {
    private static final String CPU = "cpu";
    private static final String MEMORY = "memory";

    private static final BigDecimal HALF = new BigDecimal("0.5");

    private static final BigDecimal SHARE_OF_APP = new BigDecimal("0.0625");

    private SidecarResources() {}

    /** Call it before the sidecar is added to the pod's spec. */
    static void add(Settings settings, RolePlan role, ObjectNode spec, ObjectNode sidecar) {
        Map<String, String> requested = role.sidecarResources();
        ObjectNode requests = Json.object(Json.object(sidecar, "resources"), "requests");
        ObjectNode limits = Json.object(Json.object(sidecar, "resources"), "limits");
        requested.forEach(requests::put);
        requested.forEach(limits::put);

        BigDecimal sidecarMemory = Units.quantity(requested.getOrDefault(MEMORY, settings.sidecarMemory()))
                .orElseThrow();
        String memory = text(MEMORY, sidecarMemory.add(BigDecimal.valueOf(role.volumeBytes())));
        requests.put(MEMORY, memory);
        limits.put(MEMORY, memory);

        BigDecimal fitting = fittingCpu(role);
        if (!requested.containsKey(CPU) && isGuaranteed(spec)) {
            String cpu = atLeast(fitting, reservedCpu(settings, spec));
            requests.put(CPU, cpu);
            limits.put(CPU, cpu);
        } else if (!requested.containsKey(CPU)) {
            requests.put(CPU, atLeast(fitting, settings.sidecarCpuRequest()));
            if (role.app().at("/resources/limits").has(CPU)) {
                limits.put(CPU, atLeast(fitting.multiply(BigDecimal.TWO), settings.sidecarCpuLimit()));
            }
        }
        addToPodLevel(spec.at("/resources/requests"), requests, requests);
        addToPodLevel(spec.at("/resources/limits"), limits, requests);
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
        return amount(resources.path("requests"), CPU)
                .or(() -> amount(resources.path("limits"), CPU))
                .orElse(BigDecimal.ZERO)
                .multiply(SHARE_OF_APP)
                .min(HALF.multiply(BigDecimal.valueOf(role.ranksPerPod())));
    }

    private static String atLeast(BigDecimal cores, String quantity) {
        return cores.compareTo(Units.quantity(quantity).orElseThrow()) > 0 ? text(CPU, cores) : quantity;
    }

    /** In a Guaranteed pod the request equals the limit, so scale it to the app's CPU to keep a small pod small. */
    private static String reservedCpu(Settings settings, JsonNode spec) {
        BigDecimal app = amount(spec.at("/resources/limits"), CPU)
                .or(() -> amount(spec.at("/containers/0/resources/limits"), CPU))
                .orElseThrow();
        return text(
                CPU,
                app.multiply(HALF)
                        .max(HALF)
                        .min(Units.quantity(settings.sidecarCpuLimit()).orElseThrow()));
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
            Optional<BigDecimal> limit = amount(owner.at("/resources/limits"), name);
            Optional<BigDecimal> request =
                    amount(owner.at("/resources/requests"), name).or(() -> limit);
            return limit.isPresent() && request.orElseThrow().compareTo(limit.get()) == 0;
        });
    }

    /** Adds the sidecar's share to each pod-level amount that the template sets. */
    private static void addToPodLevel(JsonNode podLevel, ObjectNode share, ObjectNode fallback) {
        if (podLevel instanceof ObjectNode amounts) {
            for (String name : amounts.propertyStream().map(Map.Entry::getKey).toList()) {
                Optional<BigDecimal> extra = amount(share, name).or(() -> amount(fallback, name));
                amount(amounts, name)
                        .flatMap(old -> extra.map(old::add))
                        .ifPresent(sum -> amounts.put(name, text(name, sum)));
            }
        }
    }

    private static Optional<BigDecimal> amount(JsonNode amounts, String name) {
        return Units.quantity(amounts.path(name).asText());
    }

    private static String text(String name, BigDecimal amount) {
        return name.equals(CPU)
                ? amount.movePointRight(3).setScale(0, RoundingMode.CEILING).toPlainString() + "m"
                : amount.divide(BigDecimal.valueOf(Units.MIB), 0, RoundingMode.CEILING)
                                .toPlainString() + "Mi";
    }
}
