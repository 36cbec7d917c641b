package io.commjob.cli.bench;

import java.util.Locale;
import java.util.OptionalLong;

/**
 * Which one-sided transfers to measure, at whatever size.
 *
 * @param depth transfers in flight on each link
 * @param memory of the initiator; a region is always in the arena
 */
record TransferSettings(
        Direction direction, TransferScheme scheme, int depth, BufferKind memory, OptionalLong iterations) {
    enum Direction {
        PUT,
        GET;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
