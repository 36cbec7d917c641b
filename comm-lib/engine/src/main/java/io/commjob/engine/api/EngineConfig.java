package io.commjob.engine.api;

import java.nio.file.Path;
import java.time.Duration;

/**
 * What an engine needs before it knows the other pods.
 *
 * @param directory the pod's shared volume; the engine makes its socket and the attempt's files there
 * @param arenaBytes what each rank may allocate
 * @param timeout how long a call may wait without progress, unless it names its own limit
 * @param frozenAfter how long a rank waits for the engine's heartbeat, and the engine for an abort after a link broke
 * @param algorithms the user's rules for choosing algorithms, or an empty text; the same in all pods
 * @param cores how many the sidecar may use
 */
public record EngineConfig(
        Path directory,
        int attempt,
        int firstRank,
        int ranks,
        long arenaBytes,
        Duration timeout,
        Duration frozenAfter,
        String algorithms,
        int cores) {}
