package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class MonitoringTest {
    /** The one metric that these nodes cannot give, having no RDMA device. */
    private static final String PORT_ERRORS = "commjob_rdma_port_errors_total";

    /** Rank 0 waits in MPI_Init for ever, so it has the series of another library's group. */
    private static final String MPI_JOB = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: mpi}
            spec:
              sharedMemory: 1Mi
              roles:
                - name: w
                  pods: 1
                  ranksPerPod: 2
                  template:
                    spec:
                      terminationGracePeriodSeconds: 1
                      containers:
                        - name: app
                          image: commjob/openmpi-example:%s
                          command: [sh, -c, '[ $RANK = 0 ] && exec heat; exec sleep 3600']
                          env: [{name: COMMJOB_MPI_RECORD, value: 'true'}, {name: COMMJOB_WARM_UP, value: 'false'}]
            """.formatted(Repository.VERSION);

    @Test
    void theAlertsPassTheirRuleTests() {
        Command.of("promtool", "test", "rules", "helm/tests/alerts.yaml")
                .in(Repository.ROOT)
                .output();
    }

    @Test
    void everyPanelHasDataAndADeletedJobHasNoSeries(Namespace ns, Cluster cluster, @TempDir Path folder)
            throws IOException {
        // The first attempt fails. In the second, rank 1 makes one call in time, is late for the next, and omits the
        // third.
        String script =
                "[ $COMMJOB_ATTEMPT = 1 ] || exit 1; %2$s; [ $RANK = 0 ] || %1$s; %2$s; [ $RANK = 0 ] && %2$s; exec sleep infinity"
                        .formatted(Manifest.WAIT_FOR_RELEASE, Manifest.ALLREDUCE);
        String job = "{namespace=\"" + ns.name() + "\", commjob=\"j\"}";
        Operator operator = new Operator(cluster);

        try (Prometheus prometheus = new Prometheus(cluster, folder)) {
            awaitData(prometheus, "commjob_restarts_total");
            Manifest.of("j", 2, script).spec("stallWarning: 1s").applyIn(ns);
            cluster.load("openmpi-example");
            ns.apply(MPI_JOB);
            awaitData(prometheus, "count(commjob_calls_total" + job + " > 0) == 2");
            awaitData(
                    prometheus,
                    "ALERTS{alertname=\"CommJobStalled\"} and on (namespace, commjob) commjob_job_running" + job);
            Jobs.release(ns, "j-w-1");
            awaitData(prometheus, "count(commjob_calls_total" + job + " == 2) == 2");

            List<String> queries = prometheus.dashboards().stream()
                    .flatMap(dashboard -> dashboard.findValuesAsText("expr").stream())
                    .map(query -> query.replace("$namespace", ns.name())
                            .replace("$commjob", query.contains("commjob_group_") ? "mpi" : "j")
                            .replace("$__rate_interval", "5m"))
                    .toList();
            assertThat(prometheus.dashboards()).hasSize(2);
            assertThat(queries).hasSizeGreaterThan(20);
            for (String query : queries) {
                if (query.contains(PORT_ERRORS)) {
                    assertThat(prometheus.query(query)).isEmpty();
                } else {
                    awaitData(prometheus, query);
                }
            }
            awaitData(
                    prometheus,
                    "ALERTS{alertname=\"CommJobFellBackToTcp\"} and on (namespace, commjob) commjob_job_running" + job);
            Wait.untilAsserted(() -> assertThat(prometheus.query("commjob_job_restarts_total" + job + " == 1"))
                    .hasSize(1));
            Wait.untilAsserted(() -> assertThat(
                            prometheus.query("bottomk(1, commjob_rank_wait_seconds_total" + job + ")"))
                    .singleElement()
                    .satisfies(straggler -> {
                        JsonNode labels = straggler.path("metric");
                        assertThat(labels.path("rank").asText()).isEqualTo("1");
                        assertThat(labels.path("node"))
                                .isEqualTo(ns.get("pod/j-w-1").at("/spec/nodeName"));
                    }));
        }

        String documented = Repository.read("docs/metrics.md");
        for (String exposition : List.of(operator.metrics(), ns.httpGet("j-w-0", 7471, "/metrics"))) {
            Command.of("promtool", "check", "metrics").input(exposition).output();
            assertThat(exposition
                            .lines()
                            .filter(line -> line.startsWith("# TYPE commjob_"))
                            .map(line -> line.split(" ", -1)[2]))
                    .isNotEmpty()
                    .allSatisfy(name -> assertThat(documented).contains("`" + name + "`"));
        }

        ns.kubectl("delete", "commjob/j", "commjob/mpi", "--wait=false").output();
        Wait.untilAsserted(() -> assertThat(operator.metrics()).doesNotContain("\"" + ns.name() + "\""));
    }

    private static void awaitData(Prometheus prometheus, String query) {
        Wait.untilAsserted(() -> assertThat(prometheus.query(query)).as(query).isNotEmpty());
    }
}
