package io.commjob.e2e.operator.scale;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** {@code make bench-scale}: what large jobs and many jobs cost the operator. It exits with 1 if a target is missed. */
public final class ScaleBenchmark {
    /** The chart's default, which e2e/cluster/control-plane also gives the Job controller. */
    private static final int WRITES_PER_SECOND = 100;

    private static final int BURST = 200;
    private static final int ROUNDS = 3;
    private static final int MANY_JOBS = 500;
    private static final Duration DEADLINE = Duration.ofMinutes(10);
    /** Longer than two long polls. */
    private static final Duration IDLE = Duration.ofSeconds(45);

    private static final String TEMPLATE =
            "{spec: {schedulerName: nobody, restartPolicy: Never, containers: [{name: app, image: app, command: [app]}]}}";

    private final ApiServer api;
    private final SimulatedPods played;
    private int namespaces;
    private boolean missed;

    /** The whole life of one job. */
    private record Cost(double creationSeconds, double cpuSeconds, long writes) {}

    private ScaleBenchmark(ApiServer api, SimulatedPods played) {
        this.api = api;
        this.played = played;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        // It adds routes and listens on every address, which is harmless only in a cluster's own network.
        requireNonNull(System.getenv("CLUSTER_DIR"), "run this with `make bench-scale`");
        boolean missed;
        try (ApiServer api = new ApiServer();
                SimulatedPods played = new SimulatedPods(api)) {
            ScaleBenchmark benchmark = new ScaleBenchmark(api, played);
            benchmark.manyJobs();
            benchmark.largeJobs();
            missed = benchmark.missed;
        }
        System.exit(missed ? 1 : 0);
    }

    private void manyJobs() throws InterruptedException {
        OperatorProcess operator = OperatorProcess.install(WRITES_PER_SECOND, BURST);
        String namespace = newNamespace();
        List<JsonNode> pods = podsOf(namespace, 2 * MANY_JOBS, () -> {
            for (int job = 0; job < MANY_JOBS; job++) {
                submitCommJob(namespace, "j" + job, 2);
            }
        });
        pods.forEach(played::start);
        awaitAll(namespace, phase("Running"));

        long writes = settledWrites();
        if (writes < pods.size()) {
            throw new AssertionError("The operator's writes are not being counted");
        }
        double cpu = operator.cpuSeconds();
        Thread.sleep(IDLE);
        long idleWrites = api.writes() - writes;
        System.out.printf(
                Locale.ROOT,
                "%d running jobs of 2 pods: %.1f%% of a core%n",
                MANY_JOBS,
                100 * (operator.cpuSeconds() - cpu) / IDLE.toSeconds());
        pods.forEach(played::endRanks);
        awaitAll(namespace, phase("Succeeded"));
        judge("writes while nothing changes", (double) idleWrites, 0);
        judge("peak resident MiB with " + MANY_JOBS + " jobs", (double) operator.peakResidentMib(), 400);
    }

    private void largeJobs() throws InterruptedException {
        OperatorProcess operator = OperatorProcess.install(WRITES_PER_SECOND, BURST);
        // Otherwise the first job would pay for compiling the operator, and the growth would look lower than it is.
        live(operator, 1000);
        double[] creation = new double[ROUNDS];
        double[] cpu = new double[ROUNDS];
        double[] writes = new double[ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            double batchSeconds = batchCreationSeconds(1000);
            Cost small = live(operator, 100);
            Cost large = live(operator, 1000);
            System.out.printf(Locale.ROOT, "1000 pods of a Job: created in %.1f s%n", batchSeconds);
            creation[round] = large.creationSeconds() / batchSeconds;
            cpu[round] = large.cpuSeconds() / small.cpuSeconds();
            writes[round] = (double) large.writes() / small.writes();
        }
        judge("time to create 1000 pods, over a Job's", median(creation), 1.5);
        // Linear growth is 10.
        judge("CPU time for 1000 pods, over that for 100", median(cpu), 12);
        judge("writes for 1000 pods, over those for 100", median(writes), 12);
    }

    private Cost live(OperatorProcess operator, int count) throws InterruptedException {
        String namespace = newNamespace();
        long writes = settledWrites();
        double cpu = operator.cpuSeconds();
        long startNs = System.nanoTime();
        List<JsonNode> pods = podsOf(namespace, count, () -> submitCommJob(namespace, "j", count));
        double creationSeconds = (System.nanoTime() - startNs) / 1e9;

        pods.forEach(played::start);
        awaitAll(namespace, phase("Running"));
        played.endRanks(pods.getFirst());
        awaitAll(namespace, phase("Succeeded"));
        // A real pod ends only after its order to finish.
        settledWrites();
        pods.forEach(played::stop);
        awaitAll(namespace, status -> status.at("/roles/0/succeeded").asInt() == count);
        Cost cost = new Cost(creationSeconds, operator.cpuSeconds() - cpu, api.writes() - writes);
        System.out.printf(
                Locale.ROOT,
                "%d pods of a CommJob: created in %.1f s; its whole life took %.2f s of CPU and %d writes%n",
                count,
                cost.creationSeconds(),
                cost.cpuSeconds(),
                cost.writes());
        return cost;
    }

    private double batchCreationSeconds(int count) throws InterruptedException {
        String namespace = newNamespace();
        settledWrites();
        long startNs = System.nanoTime();
        podsOf(
                namespace,
                count,
                () -> api.post("/apis/batch/v1/namespaces/" + namespace + "/jobs", Documents.yaml("""
                {apiVersion: batch/v1, kind: Job, metadata: {name: j},
                 spec: {completionMode: Indexed, completions: %d, parallelism: %1$d, template: %s}}
                """.formatted(
                                count, TEMPLATE))));
        return (System.nanoTime() - startNs) / 1e9;
    }

    private void submitCommJob(String namespace, String name, int pods) {
        api.post(commJobs(namespace), Documents.yaml("""
                {apiVersion: commjob.io/v1alpha1, kind: CommJob, metadata: {name: %s}, spec: {roles: [{name: w, pods: %d, template: %s}]}}
                """.formatted(name, pods, TEMPLATE)));
    }

    /** Submits work, and returns the metadata of its pods as soon as all exist. */
    private List<JsonNode> podsOf(String namespace, int count, Runnable submit) {
        try (Stream<JsonNode> added = api.additions("/api/v1/namespaces/" + namespace + "/pods")) {
            // The API server drops a watch that is not read.
            var pods = CompletableFuture.supplyAsync(() -> added.limit(count).toList(), Thread::startVirtualThread);
            submit.run();
            if (pods.join().size() != count) {
                throw new AssertionError("Only " + pods.join().size() + " of " + count + " pods were created");
            }
            return pods.join();
        }
    }

    private void awaitAll(String namespace, Predicate<JsonNode> test) {
        Wait.forValue(
                "the jobs of " + namespace,
                DEADLINE,
                () -> Optional.of(api.get(commJobs(namespace)).path("items"))
                        .filter(jobs -> jobs.valueStream()
                                .map(job -> job.path("status"))
                                .allMatch(test)));
    }

    /** The count of writes, once the last step's have stopped coming. */
    private long settledWrites() throws InterruptedException {
        long before = api.writes();
        for (int look = 0; look < 100; look++) {
            Thread.sleep(Duration.ofSeconds(2));
            long now = api.writes();
            if (now == before) {
                return now;
            }
            before = now;
        }
        throw new AssertionError("The writes never stopped");
    }

    private String newNamespace() {
        String name = "scale-" + ++namespaces;
        api.post("/api/v1/namespaces", Documents.yaml("metadata: {name: " + name + "}"));
        Wait.untilAsserted(() -> api.get("/api/v1/namespaces/" + name + "/serviceaccounts/default"));
        return name;
    }

    private void judge(String what, double value, double most) {
        missed |= value > most;
        System.out.printf(
                Locale.ROOT, "%-4s %-45s %7.2f (at most %s)%n", value > most ? "MISS" : "ok", what, value, most);
    }

    private static String commJobs(String namespace) {
        return "/apis/commjob.io/v1alpha1/namespaces/" + namespace + "/commjobs";
    }

    private static Predicate<JsonNode> phase(String phase) {
        return status -> status.path("phase").asText().equals(phase);
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }
}
