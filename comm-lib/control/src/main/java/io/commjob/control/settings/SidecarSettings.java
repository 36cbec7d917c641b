package io.commjob.control.settings;

import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A sidecar's settings, apart from its {@link PodIdentity}. The operator and {@code commjob run} write them as
 * environment variables, and the sidecar reads them back. A 0.1.0 sidecar must still find every variable.
 *
 * @param job the job's UID
 * @param orderFile holds the {@link Order}; it may be empty or absent
 * @param arenaBytes what each rank may allocate
 * @param algorithms the user's rules for choosing algorithms, or an empty string; pods that differ in them are refused
 * @param warmUp whether it makes calls of its own while the app starts, so that the first real ones are fast
 */
public record SidecarSettings(
        String job,
        String jobName,
        PodShape shape,
        PodDirectory directory,
        Path orderFile,
        Ports ports,
        TransportSettings transport,
        long arenaBytes,
        Timeouts timeouts,
        String algorithms,
        boolean warmUp,
        MpiSettings mpi,
        AttemptSettings attempts) {
    /** Users set this on the app; whoever starts the sidecar copies it from there. */
    public static final String ALGORITHMS = "COMMJOB_ALGORITHMS";

    /** Set on the app too, to true or false. */
    public static final String WARM_UP = "COMMJOB_WARM_UP";

    /** Set to true if the app runs without a launcher, from its image's ENTRYPOINT. */
    public static final String ENTRYPOINT = "COMMJOB_ENTRYPOINT";

    /** These two are left out when they are false. */
    public static final String LAUNCH_ONCE = "COMMJOB_LAUNCH_ONCE";

    public static final String MPI_COLLECTIVES = "COMMJOB_MPI_COLLECTIVES";

    /** The library that carries data between pods. */
    public enum Backend {
        UCX,
        LIBFABRIC
    }

    /** Whether that library uses RDMA devices. */
    public enum Rdma {
        REQUIRED,
        PREFERRED,
        DISABLED
    }

    /**
     * How data travels between pods.
     *
     * @param sharedMemory whether sidecars on one node may reach each other through memory
     * @param networkInterface where peers connect for data, such as net1; an empty string means the pod's own address
     */
    public record TransportSettings(Backend backend, Rdma rdma, boolean sharedMemory, String networkInterface) {}

    /**
     * The job's timeouts.
     *
     * @param collective a call may wait this long without progress
     * @param stall a call that has waited this long is reported
     * @param peer a silent sidecar is declared lost within this time; a pause of up to 0.7 of it is harmless
     * @param grace ranks have this long between SIGTERM and SIGKILL
     */
    public record Timeouts(Duration collective, Duration stall, Duration peer, Duration grace) {}

    /**
     * What the job asks for on behalf of MPI programs.
     *
     * @param launchOnce whether the command runs in the first pod only, and may start commands in the others
     * @param collectives whether an MPI program's collectives go through the sidecar
     */
    public record MpiSettings(boolean launchOnce, boolean collectives) {
        public static final MpiSettings DEFAULT = new MpiSettings(false, false);
    }

    public SidecarSettings withShape(PodShape other) {
        return new SidecarSettings(
                job,
                jobName,
                other,
                directory,
                orderFile,
                ports,
                transport,
                arenaBytes,
                timeouts,
                algorithms,
                warmUp,
                mpi,
                attempts);
    }

    /** The variables in a fixed order, so that equal settings give equal pods. */
    public Map<String, String> toEnvironment() {
        Map<String, Object> out = new LinkedHashMap<>();
        out.put("COMMJOB_JOB_UID", job);
        out.put("COMMJOB_JOB_NAME", jobName);
        out.put("COMMJOB_ROLE", shape.role());
        out.put("COMMJOB_POD_INDEX", shape.index());
        out.put("COMMJOB_PODS", shape.pods());
        out.put("COMMJOB_FIRST_RANK", shape.firstRank());
        out.put("COMMJOB_RANKS", shape.ranks());
        out.put("COMMJOB_WORLD_SIZE", shape.worldSize());
        out.put(PodDirectory.VARIABLE, directory.root());
        out.put("COMMJOB_ORDER_FILE", orderFile);
        out.put("COMMJOB_CONTROL_PORT", ports.control());
        out.put("COMMJOB_HTTP_PORT", ports.http());
        out.put("COMMJOB_DATA_PORT", ports.data());
        out.put("COMMJOB_BACKEND", transport.backend());
        out.put("COMMJOB_RDMA", transport.rdma());
        out.put("COMMJOB_SHARED_MEMORY_LANES", transport.sharedMemory());
        out.put("COMMJOB_INTERFACE", transport.networkInterface());
        out.put("COMMJOB_ARENA_BYTES", arenaBytes);
        out.put("COMMJOB_COLLECTIVE_TIMEOUT_MS", timeouts.collective().toMillis());
        out.put("COMMJOB_STALL_TIMEOUT_MS", timeouts.stall().toMillis());
        out.put("COMMJOB_PEER_TIMEOUT_MS", timeouts.peer().toMillis());
        out.put("COMMJOB_GRACE_MS", timeouts.grace().toMillis());
        out.put(ALGORITHMS, algorithms);
        out.put(WARM_UP, warmUp ? "" : "false");
        out.put(LAUNCH_ONCE, mpi.launchOnce() ? "true" : "");
        out.put(MPI_COLLECTIVES, mpi.collectives() ? "true" : "");
        out.putAll(attempts.toEnvironment());
        Map<String, String> values = new LinkedHashMap<>();
        out.forEach((name, value) -> values.put(name, value.toString()));
        values.values().removeIf(String::isEmpty);
        return values;
    }

    public static SidecarSettings fromEnvironment(Map<String, String> environment) {
        EnvironmentReader in = new EnvironmentReader(environment);
        return new SidecarSettings(
                in.text("COMMJOB_JOB_UID"),
                in.text("COMMJOB_JOB_NAME"),
                new PodShape(
                        in.text("COMMJOB_ROLE"),
                        in.count("COMMJOB_POD_INDEX"),
                        in.count("COMMJOB_PODS"),
                        in.count("COMMJOB_FIRST_RANK"),
                        in.count("COMMJOB_RANKS"),
                        in.count("COMMJOB_WORLD_SIZE")),
                new PodDirectory(Path.of(in.text(PodDirectory.VARIABLE))),
                Path.of(in.text("COMMJOB_ORDER_FILE")),
                new Ports(in.port("COMMJOB_CONTROL_PORT"), in.port("COMMJOB_HTTP_PORT"), in.port("COMMJOB_DATA_PORT")),
                new TransportSettings(
                        in.choice("COMMJOB_BACKEND", Backend.class),
                        in.choice("COMMJOB_RDMA", Rdma.class),
                        Boolean.parseBoolean(in.optional("COMMJOB_SHARED_MEMORY_LANES")),
                        in.optional("COMMJOB_INTERFACE")),
                in.number("COMMJOB_ARENA_BYTES", 1, Long.MAX_VALUE),
                new Timeouts(
                        in.millis("COMMJOB_COLLECTIVE_TIMEOUT_MS", 1),
                        in.millis("COMMJOB_STALL_TIMEOUT_MS", 1),
                        in.millis("COMMJOB_PEER_TIMEOUT_MS", 1),
                        in.millis("COMMJOB_GRACE_MS", 0)),
                in.optional(ALGORITHMS),
                wantsWarmUp(environment),
                new MpiSettings(in.flag(LAUNCH_ONCE, false), in.flag(MPI_COLLECTIVES, false)),
                AttemptSettings.read(in));
    }

    /** Refuses a value that is neither true nor false. */
    public static boolean wantsWarmUp(Map<String, String> environment) {
        return new EnvironmentReader(environment).flag(WARM_UP, true);
    }
}
