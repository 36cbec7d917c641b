package io.commjob.control.status;

import java.time.Duration;

/** The paths that every sidecar serves on its HTTP port. All are read-only. */
public final class HttpApi {
    /** The start-up probe: answers once the launcher and the clients are in the pod's directory. */
    public static final String READY = "/readyz";

    /** The start-up probe of a pod whose app has no launcher: answers once the attempt runs. */
    public static final String RUNNING = "/runningz";

    /** The liveness probe: answers while the sidecar's control loop does. */
    public static final String LIVE = "/livez";

    public static final String METRICS = "/metrics";

    /** An {@link AttemptStatus}. */
    public static final String STATUS = "/status";

    /** A {@link JobReport}: of all pods from the coordinator, and of its own pod from any other sidecar. */
    public static final String RANKS = "/ranks";

    /** The same, with each rank's recent calls. */
    public static final String TRACE = "/trace";

    /** The same as {@link #RANKS}, with the stacks. It needs the token. */
    public static final String STACKS = "/stacks";

    /** The {@link FailureRecord} of the attempt, if that has failed. It needs the token. */
    public static final String FAILURE = "/failure";

    /** The header that carries the pod's token, and the sidecar's variable and the annotation that hold it. */
    public static final String TOKEN_HEADER = "CommJob-Token";

    public static final String TOKEN_VARIABLE = "COMMJOB_STACKS_TOKEN";
    public static final String TOKEN_ANNOTATION = "commjob.io/stacks-token";

    /** A long poll is answered after this time at the latest. */
    public static final Duration LONG_POLL = Duration.ofSeconds(20);

    private HttpApi() {}

    /** The path of a long poll, which is answered as soon as the status's revision differs from this one. */
    public static String statusAfter(long revision) {
        return STATUS + "?after=" + revision;
    }
}
