package io.commjob.controller.build;

import static io.commjob.controller.build.Amounts.CPU;
import static io.commjob.controller.build.Amounts.MEMORY;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.lifecycle.Reason;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Fits the containers that the operator adds into a namespace's LimitRanges. */
record LimitRanges(List<JsonNode> ranges) {
    /** Raises and lowers the container's amounts as far as needed. Memory cannot be lowered. */
    void fit(ObjectNode container, BigDecimal usualCpuLimit) {
        ObjectNode requests = (ObjectNode) container.at("/resources/requests");
        ObjectNode limits = (ObjectNode) container.at("/resources/limits");
        // A default limit is meant for other containers, and may be below our request.
        if (!limits.has(CPU)
                && Stream.of("default", "max", "maxLimitRequestRatio")
                        .anyMatch(kind -> bounds(kind, CPU).findAny().isPresent())) {
            limits.put(
                    CPU,
                    Amounts.text(
                            CPU, usualCpuLimit.max(Amounts.of(requests, CPU).orElseThrow())));
        }
        BigDecimal memory = Amounts.of(limits, MEMORY).orElseThrow();
        Optional<BigDecimal> tooLow =
                bounds("max", MEMORY).filter(max -> max.compareTo(memory) < 0).findFirst();
        if (tooLow.isPresent()) {
            throw new ObstacleException(
                    Reason.ADMISSION_REFUSED,
                    "the sidecar %s needs %s of memory with its shared volume, and a LimitRange allows a container %s: raise that maximum, or lower sharedMemory or transport.resources.memory"
                            .formatted(
                                    container.path("name").asText(),
                                    Amounts.text(MEMORY, memory),
                                    Amounts.text(MEMORY, tooLow.get())));
        }
        for (String name : List.of(CPU, MEMORY)) {
            Optional<BigDecimal> limit = Amounts.of(limits, name).map(amount -> clamp(name, amount));
            BigDecimal request = clamp(name, Amounts.of(requests, name).orElseThrow());
            for (BigDecimal ratio : bounds("maxLimitRequestRatio", name).toList()) {
                request = request.max(limit.orElse(request).divide(ratio, 3, RoundingMode.CEILING));
            }
            update(requests, name, request);
            limit.ifPresent(amount -> update(limits, name, amount));
        }
    }

    private BigDecimal clamp(String name, BigDecimal amount) {
        return bounds("max", name).reduce(bounds("min", name).reduce(amount, BigDecimal::max), BigDecimal::min);
    }

    private Stream<BigDecimal> bounds(String kind, String name) {
        return ranges.stream()
                .flatMap(range -> range.at("/spec/limits").valueStream())
                .filter(limit -> limit.path("type").asText().equals("Container"))
                .flatMap(limit -> Amounts.of(limit.path(kind), name).stream());
    }

    private static void update(ObjectNode amounts, String name, BigDecimal amount) {
        if (Amounts.of(amounts, name).orElseThrow().compareTo(amount) != 0) {
            amounts.put(name, Amounts.text(name, amount));
        }
    }
}
