package io.commjob.control.support;

import org.jspecify.annotations.Nullable;

/**
 * The version of the order and the status document. A running job keeps its sidecar when the operator is upgraded, so
 * the two may differ. A request states the highest version that its sender speaks, and the sidecar answers in the lower
 * of that and its own. Orders use version 1 until a status has shown a higher one. An absent version is 1.
 *
 * <p>Readers ignore unknown fields and enum values, so adding one needs no new version.
 */
public final class ApiVersion {
    public static final int CURRENT = 1;

    /** A header, because a 0.1.0 sidecar rejects unknown query parameters. */
    public static final String HEADER = "CommJob-Api-Version";

    private ApiVersion() {}

    /** The version in which to answer a request with this header. */
    public static int negotiate(@Nullable String header) {
        if (header != null && !header.matches("[1-9]\\d{0,8}")) {
            throw new ControlException("%s is \"%s\", and this sidecar serves versions 1 to %d"
                    .formatted(HEADER, Text.clip(header, 20), CURRENT));
        }
        return header == null ? 1 : Math.min(Integer.parseInt(header), CURRENT);
    }

    public static void requireReadable(String document, int version) {
        if (version < 1 || version > CURRENT) {
            throw new ControlException("the %s has version %d, and this release of CommJob reads versions 1 to %d"
                    .formatted(document, version, CURRENT));
        }
    }
}
