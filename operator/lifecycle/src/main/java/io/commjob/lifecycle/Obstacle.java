package io.commjob.lifecycle;

/** Something that keeps a pod from starting. The job waits for it to go, unless it is {@link Reason#INVALID_SPEC}. */
public record Obstacle(Reason reason, String message) {}
