package io.commjob.e2e.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/** A pod as it was read from the API server, with its processes and its network as the test's machine sees them. */
record RunningPod(Cluster cluster, JsonNode object) {
    /** One of the pod's processes. */
    record PodProcess(long pid) {
        void signal(String name) {
            Running.signal(name, pid);
        }

        boolean isAlive() {
            return !read("cmdline").isEmpty();
        }

        /** From the cpu.stat of its container, under either version of cgroups. */
        long cpuCounter(String name) {
            return (read("root/sys/fs/cgroup/cpu.stat") + read("root/sys/fs/cgroup/cpu/cpu.stat"))
                    .lines()
                    .filter(line -> line.startsWith(name + " "))
                    .mapToLong(line -> Long.parseLong(line.substring(name.length() + 1)))
                    .findFirst()
                    .orElseThrow();
        }

        /** A field of its status file, such as {@code Uid} or {@code CapEff}. */
        String status(String field) {
            return read("status")
                    .lines()
                    .filter(line -> line.startsWith(field + ":"))
                    .map(line -> line.split("\t", -1)[1])
                    .findFirst()
                    .orElseThrow();
        }

        Path file(String name) {
            return Path.of("/proc/" + pid, name);
        }

        /** A file of its folder in /proc, or an empty string if it is gone. */
        String read(String file) {
            try {
                return Files.readString(file(file), ISO_8859_1);
            } catch (IOException gone) {
                return "";
            }
        }
    }

    String name() {
        return object.at("/metadata/name").asText();
    }

    String uid() {
        return object.at("/metadata/uid").asText();
    }

    String node() {
        return object.at("/spec/nodeName").asText();
    }

    String address() {
        return object.at("/status/podIP").asText();
    }

    PodProcess rank(int rank) {
        return only(process -> ("\0" + process.read("environ")).contains("\0RANK=" + rank + "\0"));
    }

    PodProcess launcher() {
        return only(process -> process.read("comm").equals("commjob-launch\n"));
    }

    PodProcess sidecar() {
        return only(process -> process.read("cmdline").contains("/lib/sidecar/"));
    }

    PodProcess running(String... command) {
        return only(process -> process.read("cmdline").equals(String.join("\0", command) + "\0"));
    }

    /** The process that holds the pod's namespaces. */
    PodProcess sandbox() {
        return only(process -> process.read("comm").equals("pause\n"));
    }

    long bytesSent(String networkInterface) {
        // After the interface's name come eight counters of what it received.
        return sandbox()
                .read("net/dev")
                .lines()
                .map(line -> line.strip().split("[: ]+", -1))
                .filter(fields -> fields[0].equals(networkInterface))
                .mapToLong(fields -> Long.parseLong(fields[9]))
                .findFirst()
                .orElseThrow();
    }

    /** Silently drops the packets between this pod and another. */
    void dropTrafficWith(RunningPod other) {
        for (List<String> rule : List.of(List.of("INPUT", "--source"), List.of("OUTPUT", "--destination"))) {
            cluster.command("nsenter", "--net", "--target", "" + sandbox().pid(), "iptables", "--wait", "--append")
                    .with(rule)
                    .with(other.address())
                    .with("--jump", "DROP")
                    .output();
        }
    }

    /** Adds an interface to both pods, as Multus would, with a cable between the two. */
    void wireTo(RunningPod other, String networkInterface, String network) {
        String script = """
                ip link add "$0" netns "$2" type veth peer name "$0" netns "$3"
                nsenter --net --target "$2" sh -ec "ip address add $1.1/24 dev $0; ip link set $0 up"
                nsenter --net --target "$3" sh -ec "ip address add $1.2/24 dev $0; ip link set $0 up"
                """;
        cluster.command("sh", "-ec", script, networkInterface, network)
                .with("" + sandbox().pid(), "" + other.sandbox().pid())
                .output();
    }

    @Override
    public String toString() {
        return name();
    }

    private PodProcess only(Predicate<PodProcess> wanted) {
        List<PodProcess> found = cluster.processes()
                .map(handle -> new PodProcess(handle.pid()))
                .filter(process -> process.read("cgroup").contains(uid()))
                .filter(wanted)
                .toList();
        if (found.size() != 1) {
            throw new AssertionError("Expected one such process in " + name() + ", and found " + found);
        }
        return found.getFirst();
    }
}
