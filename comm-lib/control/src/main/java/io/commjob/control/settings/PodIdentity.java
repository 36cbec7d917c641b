package io.commjob.control.settings;

import io.commjob.control.support.ControlException;
import java.util.Map;

/**
 * The settings that the kubelet fills in: in a pod, each variable is a field or Secret reference.
 *
 * @param address the pod's IP address, at which the sidecar listens
 * @param secret the job's shared secret, of at least 16 characters
 */
public record PodIdentity(String name, String node, String address, String secret) {
    public static final String NAME = "COMMJOB_POD_NAME";
    public static final String NODE = "COMMJOB_NODE_NAME";
    public static final String ADDRESS = "COMMJOB_POD_IP";
    public static final String SECRET = "COMMJOB_SECRET";

    public PodIdentity {
        if (secret.length() < 16) {
            throw new ControlException(SECRET + " must have at least 16 characters");
        }
    }

    public static PodIdentity fromEnvironment(Map<String, String> environment) {
        EnvironmentReader in = new EnvironmentReader(environment);
        return new PodIdentity(in.text(NAME), in.text(NODE), in.text(ADDRESS), in.text(SECRET));
    }

    public Map<String, String> toEnvironment() {
        return Map.of(NAME, name, NODE, node, ADDRESS, address, SECRET, secret);
    }

    @Override
    public String toString() {
        return "pod " + name + " on node " + node;
    }
}
