package io.commjob.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A throw-away cluster, made by {@code e2e/cluster/cluster}. It ends when closed, or when this JVM does. */
public final class Cluster implements AutoCloseable {
    public static final List<String> NODES = List.of("node1", "node2", "node3");
    public static final String OPERATOR_NAMESPACE = "commjob-system";
    public static final String RELEASE = "commjob";

    /** {@code commjob-example} and {@code commjob} on a Java runtime, with no shell and no UCX. */
    public static final String EXAMPLE_IMAGE = "commjob/example:" + Repository.VERSION;

    /** The same with BusyBox. */
    public static final String TEST_IMAGE = "commjob/test-app:" + Repository.VERSION;

    public static final Path SCRIPT = Repository.ROOT.resolve("e2e/cluster/cluster");

    private final AtomicInteger namespaces = new AtomicInteger();
    private final Process owner;
    private final Path directory;
    private final ApiReader api;

    /** The owner is {@code cluster with} in a process group of its own. Its cat ends when this JVM does. */
    private Cluster(int nodes) throws IOException {
        // If this JVM is a background job, it passes on an ignored SIGINT.
        owner = new ProcessBuilder(
                        "setsid",
                        "env",
                        "--default-signal=INT",
                        SCRIPT.toString(),
                        "with",
                        Integer.toString(nodes),
                        "sh",
                        "-c",
                        "echo \"$CLUSTER_DIR\"; exec cat")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        // Each step of the start has its own deadline, after which the owner exits.
        String line = owner.inputReader(UTF_8).readLine();
        if (line == null) {
            throw new AssertionError("The cluster did not start; its logs are above");
        }
        directory = Path.of(line);
        api = new ApiReader(
                directory.resolve("control-plane/api.sock"),
                () -> kubectl("api-resources", "--no-headers").output());
    }

    /** A cluster with no chart and no images, beside the one that {@link OnCluster} provides. */
    public static Cluster startBare(int nodes) {
        try {
            return new Cluster(nodes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Cluster startWithChart() {
        Cluster cluster = startBare(NODES.size());
        cluster.command("e2e/cluster/install", image("test-app"))
                .deadline(Duration.ofMinutes(4))
                .output();
        return cluster;
    }

    /** A command in the control plane's network, which reaches every pod, with kubectl and helm set up. */
    public Command command(String... words) {
        return script("run").with(words).in(Repository.ROOT);
    }

    public Command kubectl(String... arguments) {
        return command("kubectl").with(arguments);
    }

    /** A command inside a node. The processes of the node's pods are visible to it. */
    public Command onNode(String node, String... words) {
        return script("node", node).with(words).in(Repository.ROOT);
    }

    /** A namespace that is not the test's own, and must not be closed. */
    public Namespace namespace(String name) {
        return new Namespace(this, name);
    }

    public Namespace newNamespace() {
        Namespace namespace = namespace("test-" + namespaces.incrementAndGet());
        kubectl("create", "namespace", namespace.name()).output();
        Wait.untilAsserted(() -> namespace.get("serviceaccount/default"));
        return namespace;
    }

    /** Every process of the cluster and its pods, with the PIDs that the test's machine sees. */
    public Stream<ProcessHandle> processes() {
        return owner.descendants();
    }

    /** A counter of the node's network interface, such as {@code tx_bytes}. */
    public long interfaceCounter(String node, String counter) {
        return Long.parseLong(onNode(node, "cat", "/sys/class/net/eth0/statistics/" + counter)
                .output()
                .strip());
    }

    /** Unplugs the node from the other nodes and from the control plane. Its pods run on. */
    public void cut(String node) {
        script("cut", node).output();
    }

    /** Plugs the node back in. */
    public void heal(String node) {
        script("heal", node).output();
        kubectl("wait", "--for=condition=Ready", "--timeout=100s", "node/" + node)
                .output();
    }

    /** Switches the node off with no warning. */
    public void stop(String node) {
        script("stop", node).output();
    }

    /** Switches the node on, with nothing on its disk but the images. */
    public void start(String node) {
        script("start", node).output();
        importImages(script("load", node), "operator", "sidecar", "example", "test-app");
    }

    /** Imports {@code build/images/NAME.tar} on every node. */
    public void load(String... names) {
        importImages(script("load"), names);
    }

    /** Signals the owner's process group, as a terminal does, and checks that no process, cgroup or file is left. */
    public void assertRemovedBySignal(String signal) throws IOException {
        List<ProcessHandle> processes = processes().toList();
        List<Path> cgroups = Files.readAllLines(directory.resolve("cgroups")).stream()
                .map(Path::of)
                .toList();
        assertThat(processes)
                .anyMatch(process -> process.info().command().orElse("").endsWith("/kubelet"));
        assertThat(cgroups).isNotEmpty().allMatch(Files::isDirectory);

        Running.signal(signal, -owner.pid());

        Wait.untilAsserted(() -> {
            assertThat(owner.isAlive()).isFalse();
            assertThat(processes).noneMatch(process -> process.info().command().isPresent() && process.isAlive());
            assertThat(cgroups).noneMatch(Files::exists);
            assertThat(directory).doesNotExist();
        });
        assertThat(owner.exitValue()).isNotZero();
    }

    /** Uses SIGINT, so that every run tests that Ctrl-C removes a cluster. */
    @Override
    public void close() throws IOException {
        assertRemovedBySignal("INT");
    }

    ApiReader api() {
        return api;
    }

    private Command script(String... arguments) {
        return Command.of(SCRIPT.toString()).with(arguments).env("CLUSTER_DIR", directory.toString());
    }

    private static void importImages(Command load, String... names) {
        load.with(Arrays.stream(names).map(Cluster::image).toList())
                .deadline(Duration.ofMinutes(4))
                .output();
    }

    private static String image(String name) {
        return Repository.ROOT.resolve("build/images/" + name + ".tar").toString();
    }
}
