package io.commjob.lifecycle.plan;

import io.commjob.crds.Limits;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and quantities as the CRD accepts them. */
public final class Units {
    public static final long MIB = 1L << 20;

    private static final int MAX_QUANTITY_CHARS = 32;
    private static final Pattern DURATION_PART = Pattern.compile("([0-9]+)(ms|s|m|h)");
    // The exponent is kept short: BigDecimal would work for minutes on 1e999999999.
    private static final Pattern QUANTITY =
            Pattern.compile("\\+?([0-9]+\\.?[0-9]*|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?");

    private Units() {}

    /** Parses a positive duration such as 1h30m. Empty if the text is not one. */
    public static Optional<Duration> duration(String text) {
        if (!text.matches(Limits.DURATION_PATTERN)) {
            return Optional.empty();
        }
        Duration sum = Duration.ZERO;
        for (Matcher part = DURATION_PART.matcher(text); part.find(); ) {
            ChronoUnit unit = switch (part.group(2)) {
                case "ms" -> ChronoUnit.MILLIS;
                case "s" -> ChronoUnit.SECONDS;
                case "m" -> ChronoUnit.MINUTES;
                default -> ChronoUnit.HOURS;
            };
            sum = sum.plus(Long.parseLong(part.group(1)), unit);
        }
        return Optional.of(sum).filter(Duration::isPositive);
    }

    /** Parses a non-negative Kubernetes quantity such as 256Mi or 500m. Empty if the text is not one. */
    public static Optional<BigDecimal> quantity(String text) {
        boolean valid =
                text.length() <= MAX_QUANTITY_CHARS && QUANTITY.matcher(text).matches();
        return valid ? Optional.of(new Quantity(text).getNumericalAmount()) : Optional.empty();
    }
}
