package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.lifecycle.plan.Units;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Reads and writes the quantities of requests and limits. */
final class Amounts {
    static final String CPU = "cpu";
    static final String MEMORY = "memory";

    private Amounts() {}

    static Optional<BigDecimal> of(JsonNode amounts, String name) {
        return Units.quantity(amounts.path(name).asText());
    }

    /** Rounded up to thousandths of a core, or to MiB. */
    static String text(String name, BigDecimal amount) {
        return name.equals(CPU)
                ? amount.movePointRight(3).setScale(0, RoundingMode.CEILING).toPlainString() + "m"
                : amount.divide(BigDecimal.valueOf(Units.MIB), 0, RoundingMode.CEILING)
                                .toPlainString() + "Mi";
    }

    /** What the scheduler counts for a pod. */
    static Map<String, BigDecimal> requestedBy(JsonNode spec) {
        Map<String, BigDecimal> running = new TreeMap<>();
        Map<String, BigDecimal> peak = new TreeMap<>();
        for (JsonNode init : spec.path("initContainers")) {
            Map<String, BigDecimal> during = init.has("restartPolicy") ? running : new TreeMap<>(running);
            requestsOf(init).forEach((name, amount) -> during.merge(name, amount, BigDecimal::add));
            during.forEach((name, amount) -> peak.merge(name, amount, BigDecimal::max));
        }
        spec.path("containers")
                .forEach(container ->
                        requestsOf(container).forEach((name, amount) -> running.merge(name, amount, BigDecimal::add)));
        running.forEach((name, amount) -> peak.merge(name, amount, BigDecimal::max));
        spec.at("/resources/requests")
                .forEachEntry((name, _) ->
                        of(spec.at("/resources/requests"), name).ifPresent(amount -> peak.put(name, amount)));
        return peak;
    }

    /** A limit stands for a missing request. */
    private static Map<String, BigDecimal> requestsOf(JsonNode container) {
        Map<String, BigDecimal> requests = new TreeMap<>();
        for (JsonNode amounts : List.of(container.at("/resources/limits"), container.at("/resources/requests"))) {
            amounts.forEachEntry((name, _) -> of(amounts, name).ifPresent(amount -> requests.put(name, amount)));
        }
        return requests;
    }
}
