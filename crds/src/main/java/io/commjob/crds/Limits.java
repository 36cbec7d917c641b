package io.commjob.crds;

/** The limits and defaults that the CRD and the lifecycle's own validation share. */
public final class Limits {
    public static final int MAX_ROLES = 32;
    public static final int MAX_PODS = 8192;
    public static final int MAX_RANKS_PER_POD = 256;
    public static final int MAX_RANKS = 65536;
    public static final int MAX_SPARES = 256;
    public static final int MAX_CHECK_WORDS = 64;
    /** Ten years, which keeps every deadline far from overflow. */
    public static final int MAX_SECONDS = 315_360_000;

    public static final String DEFAULT_SHARED_MEMORY = "256Mi";
    public static final String DEFAULT_COLLECTIVE_TIMEOUT = "10m";
    public static final String DEFAULT_PEER_TIMEOUT = "10s";
    public static final int DEFAULT_BACKOFF_LIMIT = 3;
    public static final String DEFAULT_CHECK_TIMEOUT = "5m";
    public static final int DEFAULT_NODE_FAILURE_LIMIT = 3;
    public static final int DEFAULT_RESIZE_WAIT_SECONDS = 15;
    public static final int DEFAULT_GROW_INTERVAL_SECONDS = 60;

    public static final String LABEL_PATTERN = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
    public static final String DURATION_PATTERN = "^([0-9]{1,5}(ms|s|m|h)){1,4}$";

    public static final String DURATION_MESSAGE = "must be a positive duration such as 30s, 10m or 1h30m";
    public static final String COMMAND_MESSAGE =
            "needs a command to start several ranks: the launcher cannot see the image's ENTRYPOINT, so repeat it there";
    public static final String ONCE_MESSAGE =
            "launch Once is for the whole job: set it on the first role, and give the others Once or no launch";
    public static final String ONCE_COMMAND_MESSAGE =
            "needs a command with launch Once: the launcher cannot see the image's ENTRYPOINT, so repeat it there";
    public static final String NO_RANKS_MESSAGE =
            "can be 0 only in a first role of one pod with launch Once, which other roles follow";
    public static final String LAUNCHER_MESSAGE =
            "needs a command in a job with minPods, spares, dependsOn, successRoles, nodeCheck or torchBackend: repeat the image's ENTRYPOINT there";
    public static final String ONE_ELASTIC_MESSAGE = "only one role can have minPods";
    public static final String ELASTIC_SIZE_MESSAGE =
            "pods must be at least minPods, and both must be multiples of podStep";
    public static final String NOT_ELASTIC_MESSAGE = "only a job that has a role with minPods can be scaled";
    public static final String KUEUE_MESSAGE =
            "Kueue admits one fixed group of pods, so the job can have no minPods and no dependsOn with status Complete";
    public static final String ONCE_ROLES_MESSAGE =
            "with launch Once one command runs the whole job, so it can have no dependsOn and no successRoles";
    public static final String SHARED_MEMORY_MESSAGE = "must be a quantity from 1Mi to 1Ti, such as 256Mi";

    static final String DURATION_RULE = "self.matches('" + DURATION_PATTERN + "') && duration(self) > duration('0s')";
    static final String SHARED_MEMORY_RULE =
            "type(self) == int ? self >= 1048576 && self <= 1099511627776 : isQuantity(self)"
                    + " && !quantity(self).isLessThan(quantity('1Mi')) && !quantity(self).isGreaterThan(quantity('1Ti'))";

    private Limits() {}
}
