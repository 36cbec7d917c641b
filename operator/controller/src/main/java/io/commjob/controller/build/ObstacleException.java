package io.commjob.controller.build;

import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.Reason;

/** Something cannot be built or created, for a reason that the job's status is to show. */
public final class ObstacleException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Reason reason;

    public ObstacleException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    public Obstacle obstacle() {
        return new Obstacle(reason, String.valueOf(getMessage()));
    }
}
