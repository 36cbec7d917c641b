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
 * Sizes the sidecar so that it changes nothing about how the pod is treated: it pays for the arenas itself, a
 * Guaranteed pod stays Guaranteed, and a quota that accepts the app's requests and limits finds them on the sidecar too.
 */
final class SidecarResources {
    private static final String CPU = "cpu";
    private static final String MEMORY = "memory";

    private static final BigDecimal HALF = new BigDecimal("0.5");

    private SidecarResources() {}

    /** Call it before the sidecar is added to the pod's spec. */
    static void add(Settings settings, RolePlan role, ObjectNode spec, ObjectNode sidecar) {
        Map<String, String> asked = role.sidecarResources();
        ObjectNode requests = Json.object(Json.object(sidecar, "resources"), "requests");
        ObjectNode limits = Json.object(Json.object(sidecar, "resources"), "limits");
        asked.forEach(requests::put);
        asked.forEach(limits::put);

        BigDecimal own = Units.quantity(asked.getOrDefault(MEMORY, settings.sidecarMemory()))
                .orElseThrow();
        String memory = text(MEMORY, own.add(BigDecimal.valueOf(role.volumeBytes())));
        requests.put(MEMORY, memory);
        limits.put(MEMORY, memory);

        if (!asked.containsKey(CPU) && isGuaranteed(spec)) {
            String cpu = reservedCpu(settings, spec);
            requests.put(CPU, cpu);
            limits.put(CPU, cpu);
        } else if (!asked.containsKey(CPU)) {
            requests.put(CPU, settings.sidecarCpuRequest());
            if (role.app().at("/resources/limits").has(CPU)) {
                limits.put(CPU, settings.sidecarCpuLimit());
            }
        }
        grow(spec.at("/resources/requests"), requests, requests);
        grow(spec.at("/resources/limits"), limits, requests);
    }

    static String bytes(long count) {
        return text(MEMORY, BigDecimal.valueOf(count));
    }

    /** In a Guaranteed pod the limit is reserved in full, which must not double the size of a small one. */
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
            return isFixed(spec);
        }
        return Stream.of("initContainers", "containers")
                .flatMap(list -> spec.path(list).valueStream())
                .allMatch(SidecarResources::isFixed);
    }

    private static boolean isFixed(JsonNode holder) {
        return Stream.of(CPU, MEMORY).allMatch(name -> {
            Optional<BigDecimal> limit = amount(holder.at("/resources/limits"), name);
            Optional<BigDecimal> request =
                    amount(holder.at("/resources/requests"), name).or(() -> limit);
            return limit.isPresent() && request.orElseThrow().compareTo(limit.get()) == 0;
        });
    }

    /** Adds the sidecar's share to each pod-level amount that the template sets. */
    private static void grow(JsonNode podLevel, ObjectNode share, ObjectNode otherwise) {
        if (podLevel instanceof ObjectNode amounts) {
            for (String name : amounts.propertyStream().map(Map.Entry::getKey).toList()) {
                Optional<BigDecimal> extra = amount(share, name).or(() -> amount(otherwise, name));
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
