package io.commjob.cli.bench;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import java.time.Duration;
import java.util.OptionalLong;

/**
 * What to measure, at whatever size.
 *
 * @param iterations timed calls at each size; if empty, fewer as the size grows
 * @param gap how long the ranks compute before each call
 */
record CollectiveSettings(
        Collective collective,
        DataType type,
        Op op,
        boolean inPlace,
        BufferKind memory,
        OptionalLong iterations,
        Duration gap) {}
