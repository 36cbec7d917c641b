package io.commjob.lifecycle;

/** Why a pod cannot start. The job waits for it to clear, except that {@link Reason#INVALID_SPEC} fails the job. */
public record Obstacle(Reason reason, String message) {}
