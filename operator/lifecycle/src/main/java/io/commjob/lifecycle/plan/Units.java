package io.commjob.lifecycle.plan;

import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.Limits;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and quantities as the CRD accepts them. */
public final class Units {
    public static final long MIB = 1L << 20;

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
        Matcher parts = QUANTITY.matcher(text);
        if (text.length() > 32 || !parts.matches()) {
            return Optional.empty();
        }
        BigDecimal number = new BigDecimal(parts.group(1));
        String suffix = requireNonNullElse(parts.group(2), "");
        if (suffix.isEmpty()) {
            return Optional.of(number);
        }
        if (suffix.endsWith("i")) {
            return Optional.of(number.multiply(BigDecimal.valueOf(1024).pow("KMGTPE".indexOf(suffix.charAt(0)) + 1)));
        }
        int exponent =
                suffix.length() > 1 ? Integer.parseInt(suffix.substring(1)) : 3 * ("num kMGTPE".indexOf(suffix) - 3);
        return Optional.of(number.scaleByPowerOfTen(exponent));
    }
}
