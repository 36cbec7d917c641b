package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a job at one moment.
 *
 * @param status the status last recorded, or null for a new job
 * @param pods every pod that the job owns, in any order, including those being deleted
 * @param report the latest report from the sidecars; it is ignored unless it is about the current attempt
 * @param obstacle why something that the job needs could not be created
 */
public record Snapshot(
        JobPlan job,
        long generation,
        @Nullable CommJobStatus status,
        List<PodState> pods,
        @Nullable Report report,
        @Nullable Obstacle obstacle) {}
