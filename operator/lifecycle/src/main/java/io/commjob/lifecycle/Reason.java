package io.commjob.lifecycle;

/** The reasons in a job's status and Events. A fault that a sidecar reports has its own, from {@code Cause.Kind}. */
public enum Reason {
    WAITING_FOR_PODS("WaitingForPods"),
    BACKING_OFF("BackingOff"),
    RENDEZVOUS("Rendezvous"),
    COORDINATOR_UNREACHABLE("CoordinatorUnreachable"),
    RANKS_RUNNING("RanksRunning"),
    COMPLETED("Completed"),
    SUSPENDED("Suspended"),
    RESUMED("Resumed"),
    RESIZING("Resizing"),
    WAITING_FOR_ROLE("WaitingForRole"),
    ROLES_COMPLETED("RolesCompleted"),
    NODE_AVOIDED("NodeAvoided"),
    NO_COMMON_WORLD("NoCommonWorld"),
    ONE_WORLD("OneWorld"),

    UNSCHEDULABLE("Unschedulable"),
    SCHEDULING_GATED("SchedulingGated"),
    IMAGE_PULL_FAILED("ImagePullFailed"),
    CONTAINER_CONFIG_ERROR("ContainerConfigError"),
    SIDECAR_FAILING("SidecarFailing"),
    VOLUME_MOUNT_FAILED("VolumeMountFailed"),
    SANDBOX_FAILED("SandboxFailed"),
    QUOTA_EXCEEDED("QuotaExceeded"),
    ADMISSION_REFUSED("AdmissionRefused"),
    NAME_CONFLICT("NameConflict"),
    RESTORE_REFUSED("RestoreRefused"),
    RESTORED("Restored"),

    POD_FAILED("PodFailed"),
    POD_DISRUPTED("PodDisrupted"),
    NODE_LOST("NodeLost"),
    INVALID_SPEC("InvalidSpec"),
    DEADLINE_EXCEEDED("DeadlineExceeded"),
    STARTUP_DEADLINE_EXCEEDED("StartupDeadlineExceeded"),

    CALL_WAITING("CallWaiting"),
    NO_CALL_WAITING("NoCallWaiting"),
    RDMA_UNAVAILABLE("RdmaUnavailable"),
    AS_REQUESTED("AsRequested"),
    NO_RANK_ATTACHED("NoRankAttached");

    private final String text;

    Reason(String text) {
        this.text = text;
    }

    public String text() {
        return text;
    }
}
