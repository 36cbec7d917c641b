package io.commjob.control.status;

import java.util.List;
import java.util.Locale;

/**
 * Which way the collectives of another library went. Each rank counts the larger of its two buffers in each call.
 *
 * @param sidecar the bytes of those that the sidecar ran
 * @param library the bytes of those that the library ran itself
 */
public record CollectiveBytes(long sidecar, long library) {
    public static final CollectiveBytes NONE = new CollectiveBytes(0, 0);

    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

    public CollectiveBytes plus(CollectiveBytes other) {
        return new CollectiveBytes(sidecar + other.sidecar, library + other.library);
    }

    /** Such as "64.0 MiB through the sidecars, 96 bytes through the image's MPI". */
    public String describe() {
        return size(sidecar) + " through the sidecars, " + size(library) + " through the image's MPI";
    }

    private static String size(long bytes) {
        if (bytes < 1024) {
            return bytes + " bytes";
        }
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, power), UNITS.get(power - 1));
    }
}
