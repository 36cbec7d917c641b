package io.commjob.control.settings;

import io.commjob.control.settings.SidecarSettings.MpiSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the app's container is given: the launcher's command line and the pod's variables.
 *
 * @param perPod whether the command runs once and starts the ranks itself
 * @param masterPod the index of the pod that holds rank 0: 1 if the first pod has no ranks, and otherwise 0
 * @param masterName that pod's host name, which the launcher replaces with its address
 * @param flexible whether the {@link #placeVariables} come from the sidecar, for each attempt
 * @param check the node check's command, or nothing
 */
public record LauncherConfig(
        PodShape shape,
        PodDirectory directory,
        boolean perPod,
        MpiSettings mpi,
        int masterPod,
        String masterName,
        int masterPort,
        boolean flexible,
        boolean torchBackend,
        List<String> check) {
    public static final int DEFAULT_MASTER_PORT = 29_500;

    /** The pod's index in its role, under the name that an indexed Job gives it. */
    public static final String COMPLETION_INDEX = "JOB_COMPLETION_INDEX";

    /** With hostNetwork, the node's address. The launcher tells Gloo which interface has it. */
    public static final String HOST_ADDRESS = "COMMJOB_HOST_ADDRESS";

    /**
     * The arguments to put before the app's own command.
     *
     * @param terminationLog the container's terminationMessagePath, or an empty string
     * @param defaults variables for the launcher to set, in this order, unless they are set
     */
    public List<String> commandPrefix(String terminationLog, Map<String, String> defaults) {
        List<String> arguments = new ArrayList<>();
        arguments.add(directory.launcher().toString());
        arguments.add("--dir=" + directory.root());
        arguments.add("--first-rank=" + shape.firstRank());
        arguments.add("--ranks=" + shape.ranks());
        arguments.add("--master-name=" + masterName);
        if (perPod) {
            arguments.add("--per-pod");
        }
        if (mpi.launchOnce()) {
            arguments.add(shape.index() == 0 ? "--once=first" : "--once=other");
        }
        if (mpi.collectives()) {
            arguments.add("--mpi-collectives");
        }
        check.forEach(word -> arguments.add("--check=" + word));
        if (!terminationLog.isEmpty()) {
            arguments.add("--termination-log=" + terminationLog);
        }
        defaults.forEach((name, value) -> arguments.add("--default=" + name + "=" + value));
        arguments.add("--");
        return arguments;
    }

    /** The variables to set before the user's. The launcher adds each rank's own. */
    public Map<String, String> environment() {
        Map<String, String> out = new LinkedHashMap<>();
        if (!flexible) {
            out.putAll(placeVariables(shape, masterPod, masterName));
        }
        out.put("LOCAL_WORLD_SIZE", String.valueOf(shape.ranks()));
        out.put("MASTER_PORT", String.valueOf(masterPort));
        out.put("PET_NPROC_PER_NODE", String.valueOf(shape.ranks()));
        out.put("PET_MASTER_PORT", String.valueOf(masterPort));
        if (torchBackend) {
            out.put("COMMJOB_TORCH_BACKEND", "commjob");
        }
        out.put("COMMJOB_ROLE", shape.role());
        out.put(PodDirectory.VARIABLE, directory.root().toString());
        if (mpi.launchOnce()) {
            out.put("COMMJOB_HOSTFILE", directory.hostfile().toString());
        }
        return out;
    }

    /** The variables that depend on the pod's place among the attempt's pods. */
    public static Map<String, String> placeVariables(PodShape shape, int masterPod, String master) {
        String node = String.valueOf(Math.max(0, shape.index() - masterPod));
        Map<String, String> out = new LinkedHashMap<>();
        out.put("WORLD_SIZE", String.valueOf(shape.worldSize()));
        out.put("NODE_RANK", node);
        out.put("GROUP_RANK", node);
        out.put("MASTER_ADDR", master);
        out.put("PET_NNODES", String.valueOf(shape.pods() - masterPod));
        out.put("PET_NODE_RANK", node);
        out.put("PET_MASTER_ADDR", master);
        return out;
    }

    /** The launcher's own variables, for an app that runs without one. */
    public Map<String, String> processEnvironment(int attempt) {
        Map<String, String> out = new LinkedHashMap<>();
        if (shape.ranks() == 1) {
            out.put("RANK", String.valueOf(shape.firstRank()));
            out.put("LOCAL_RANK", "0");
        }
        out.put("COMMJOB_FIRST_RANK", String.valueOf(shape.firstRank()));
        out.put("COMMJOB_ATTEMPT", String.valueOf(attempt));
        out.put("COMMJOB_CLASSPATH", directory.root() + "/java/commjob-client.jar");
        out.put("PYTHONUNBUFFERED", "1");
        return out;
    }
}
