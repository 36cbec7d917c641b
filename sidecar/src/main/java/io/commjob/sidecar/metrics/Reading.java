package io.commjob.sidecar.metrics;

import io.commjob.control.status.AttemptStatus;
import io.commjob.engine.api.EngineSnapshot;
import java.util.List;

/**
 * What one scrape shows.
 *
 * @param ranks those of the latest attempt
 * @param strangers how many callers the control port has turned away
 */
public record Reading(AttemptStatus status, Totals totals, List<EngineSnapshot.Rank> ranks, long strangers) {}
