package io.commjob.control.settings;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the app's container is given: the launcher's command line and the pod's variables.
 *
 * @param perPod whether the command runs once and starts the ranks itself
 * @param masterName pod 0's host name, which the launcher replaces with its address
 */
public record LauncherConfig(
        PodShape shape, PodDirectory directory, boolean perPod, String masterName, int masterPort) {
    public static final int DEFAULT_MASTER_PORT = 29_500;

    /**
     * The arguments to put before the app's own command.
     *
     * @param terminationLog the container's terminationMessagePath, or an empty string
     */
    public List<String> commandPrefix(String terminationLog) {
        List<String> arguments = new ArrayList<>();
        arguments.add(directory.launcher().toString());
        arguments.add("--dir=" + directory.root());
        arguments.add("--first-rank=" + shape.firstRank());
        arguments.add("--ranks=" + shape.ranks());
        arguments.add("--master-name=" + masterName);
        if (perPod) {
            arguments.add("--per-pod");
        }
        if (!terminationLog.isEmpty()) {
            arguments.add("--termination-log=" + terminationLog);
        }
        arguments.add("--");
        return arguments;
    }

    /** The variables to set before the user's. The launcher adds each rank's own. */
    public Map<String, String> environment() {
        Map<String, String> out = new LinkedHashMap<>();
        out.put("WORLD_SIZE", String.valueOf(shape.worldSize()));
        out.put("LOCAL_WORLD_SIZE", String.valueOf(shape.ranks()));
        out.put("NODE_RANK", String.valueOf(shape.index()));
        out.put("GROUP_RANK", String.valueOf(shape.index()));
        out.put("MASTER_ADDR", masterName);
        out.put("MASTER_PORT", String.valueOf(masterPort));
        out.put("PET_NNODES", String.valueOf(shape.pods()));
        out.put("PET_NPROC_PER_NODE", String.valueOf(shape.ranks()));
        out.put("PET_NODE_RANK", String.valueOf(shape.index()));
        out.put("PET_MASTER_ADDR", masterName);
        out.put("PET_MASTER_PORT", String.valueOf(masterPort));
        out.put("COMMJOB_ROLE", shape.role());
        out.put(PodDirectory.VARIABLE, directory.root().toString());
        return out;
    }
}
