package io.commjob.lifecycle.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.crds.RunPolicy;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobPlanTest {
    @Test
    void fillsInDefaults() {
        JobPlan job = Jobs.read("j", "roles: [{name: w, pods: 2, T}]");

        assertThat(job.collectiveTimeout()).hasMinutes(10);
        assertThat(job.peerTimeout()).hasSeconds(10);
        assertThat(job.transport().settings().rdma()).isEqualTo(SidecarSettings.Rdma.PREFERRED);
        assertThat(job.policy())
                .isEqualTo(new JobPlan.Policy(
                        3,
                        Set.of(),
                        null,
                        null,
                        null,
                        RunPolicy.KeepPods.ALWAYS,
                        false,
                        Integer.MAX_VALUE,
                        null,
                        Duration.ofSeconds(15),
                        Duration.ofMinutes(1)));
        assertThat(job.roles().getFirst().volumeBytes()).isEqualTo((256 + 8 + 48) * Units.MIB);
    }

    @ParameterizedTest
    @CsvSource({"collectiveTimeout: 10m, 60", "collectiveTimeout: 30s, 10", "stallWarning: 2m, 120"})
    void aStallIsReportedLongBeforeTheTimeout(String field, int stallSeconds) {
        JobPlan job = Jobs.read("j", field + ", roles: [{name: w, pods: 2, T}]");

        assertThat(job.timeouts(job.roles().getFirst()).stall()).hasSeconds(stallSeconds);
    }

    @Test
    void numbersRanksRoleByRoleAndPodByPod() {
        JobPlan job = Jobs.read("j", "roles: [{name: driver, pods: 1, T}, {name: w, pods: 3, ranksPerPod: 4, T}]");

        List<PodPlan> pods =
                IntStream.range(0, job.podCount()).mapToObj(job::pod).toList();

        assertThat(job.worldSize()).isEqualTo(13);
        assertThat(pods).extracting(PodPlan::firstRank).containsExactly(0, 1, 5, 9);
        assertThat(pods).extracting(PodPlan::hostName).containsExactly("j-driver-0", "j-w-0", "j-w-1", "j-w-2");
    }

    @Test
    void aLauncherRoleHasNoRankAndNoDevice() {
        JobPlan job = Jobs.read("j", """
                transport: {resources: {rdma/hca: 1}}, mpi: {collectives: CommJob},
                roles: [{name: launcher, pods: 1, ranksPerPod: 0, launch: Once, T},
                        {name: w, pods: 2, ranksPerPod: 4, template: {spec: {containers: [{name: a}]}}}]""");

        assertThat(job.mpi()).isEqualTo(new SidecarSettings.MpiSettings(true, true));
        assertThat(job.worldSize()).isEqualTo(8);
        assertThat(job.masterPod().hostName()).isEqualTo("j-w-0");
        assertThat(job.roles()).noneMatch(RolePlan::usesEntrypoint);
        assertThat(job.roles())
                .extracting(RolePlan::sidecarResources)
                .containsExactly(Map.of(), Map.of("rdma/hca", "1"));
        assertThat(job.launcherConfig(job.pod(2), PodDirectory.DEFAULT, "master", 1)
                        .environment())
                .containsEntry("NODE_RANK", "1")
                .containsEntry("PET_NNODES", "2");
    }

    @Test
    void aRoleReplacesTheJobsArenaAndResources() {
        JobPlan job = Jobs.read("j", """
                sharedMemory: 4294967296, transport: {resources: {rdma/hca: 1}},
                roles: [{name: a, pods: 1, sharedMemory: 1.5Mi, transport: {resources: {}}, T}, {name: b, pods: 1, T}]""");

        assertThat(job.roles()).extracting(RolePlan::arenaBytes).containsExactly(3L << 19, 1L << 32);
        assertThat(job.roles())
                .extracting(RolePlan::sidecarResources)
                .containsExactly(Map.of(), Map.of("rdma/hca", "1"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            j   | roles: []                                                  | spec.roles needs at least one role
            j   | roles: [null]                                              | spec.roles has an empty entry
            j   | roles: {name: w}                                           | spec.roles must be a list
            j   | roles: [{name: w, pods: 1, T}, {name: w, pods: 1, T}]      | w is used twice
            j   | roles: [{name: w, pods: 0, T}]                             | spec.roles[0].pods must be from 1 to 8192
            j   | roles: [{name: w, pods: two, T}]                           | spec.roles[0].pods must be a whole number
            j   | roles: [{name: w, pods: 1.5, T}]                           | spec.roles[0].pods must be a whole number
            j   | roles: [{name: w, pods: 99999999999, T}]                   | spec.roles[0].pods has a value that is malformed or out of range
            j   | roles: [{name: w, pods: 1, ranksPerPod: 257, T}]           | ranksPerPod must be from 1 to 256
            j   | roles: [{name: w, pods: 257, ranksPerPod: 256, T}]         | at most 65536
            j   | roles: [{name: a, pods: 8192, T}, {name: b, pods: 1, T}]   | at most 8192
            j   | roles: [{name: w, pods: 1, launch: perpod, T}]             | launch must be one of PerRank, PerPod
            j   | roles: [{name: w, pods: 1, ranksPerPod: 0, T}]             | ranksPerPod must be from 1 to 256
            j   | roles: [{name: a, pods: 1, T}, {name: b, pods: 1, launch: Once, T}] | roles[1].launch Once is for the whole job
            j   | roles: [{name: a, pods: 1, launch: Once, T}, {name: b, pods: 1, launch: PerPod, T}] | roles[1].launch Once is for the whole job
            j   | roles: [{name: a, pods: 1, ranksPerPod: 0, launch: Once, T}] | roles[0].ranksPerPod can be 0 only
            j   | roles: [{name: a, pods: 2, ranksPerPod: 0, launch: Once, T}, {name: b, pods: 1, T}] | roles[0].ranksPerPod can be 0 only
            j   | roles: [{name: a, pods: 1, launch: Once, T}, {name: b, pods: 1, ranksPerPod: 0, T}] | roles[1].ranksPerPod can be 0 only
            j   | roles: [{name: w, pods: 1, launch: Once, template: {spec: {containers: [{name: a}]}}}] | needs a command with launch Once
            j   | mpi: {collectives: true}, roles: [{name: w, pods: 1, T}]   | spec.mpi.collectives must be one of Native, CommJob
            j   | roles: [{name: w, pods: 1, replicas: 2, T}]                | unknown field spec.roles[0].replicas
            j   | roles: [{name: W, pods: 1, T}]                             | spec.roles[0].name must be
            j   | roles: [{name: w, pods: 1}]                                | needs at least one container
            j   | roles: [{name: w, pods: 1, ranksPerPod: 2, template: {spec: {containers: [{name: a}]}}}]     | needs a command
            j   | roles: [{name: w, pods: 1, template: {spec: {containers: [{name: a, command: [sleep, 5]}]}}}] | command must be a list of strings
            a.b | roles: [{name: w, pods: 1, T}]                             | metadata.name must start with a letter
            j   | roles: [{name: wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww, pods: 11, T}] | at most 63 characters
            j   | sharedMemory: 512MB, roles: [{name: w, pods: 1, T}]        | spec.sharedMemory must be a quantity
            j   | sharedMemory: 256m, roles: [{name: w, pods: 1, T}]         | spec.sharedMemory must be a quantity
            j   | sharedMemory: "1e999999999", roles: [{name: w, pods: 1, T}] | spec.sharedMemory must be a quantity
            j   | collectiveTimeout: 30 minutes, roles: [{name: w, pods: 1, T}] | spec.collectiveTimeout must be a positive duration
            j   | collectiveTimeout: 0s, roles: [{name: w, pods: 1, T}]      | spec.collectiveTimeout must be a positive duration
            j   | collectiveTimeout: 30, roles: [{name: w, pods: 1, T}]      | spec.collectiveTimeout must be a string
            j   | transport: {env: {PATH: x}}, roles: [{name: w, pods: 1, T}] | put PATH in the template
            j   | transport: {resources: {a/b: -1}}, roles: [{name: w, pods: 1, T}] | spec.transport.resources.a/b must be a quantity
            j   | scheduling: {gang: Kueue}, roles: [{name: w, pods: 1, T}]  | must name a LocalQueue
            j   | runPolicy: {fatalExitCodes: [0]}, roles: [{name: w, pods: 1, T}] | fatalExitCodes must be from 1 to 255
            """)
    void refusesMistakesInOneSentence(String name, String spec, String message) {
        assertThatThrownBy(() -> Jobs.read(name, spec))
                .isInstanceOf(InvalidJobException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("\n");
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1",
        "500m, 0.5",
        ".5, 0.5",
        "2k, 2000",
        "1Ki, 1024",
        "1G, 1000000000",
        "1e3, 1000",
        "1E, 1e18",
        "5u, 0.000005",
        "+1, 1",
        "1., 1",
        ".5Ki, 512",
        "2E, 2e18",
        "2E+3, 2000"
    })
    void readsQuantities(String text, BigDecimal value) {
        assertThat(Units.quantity(text).orElseThrow()).isEqualByComparingTo(value);
    }

    @ParameterizedTest
    @CsvSource({"1h30m, PT1H30M", "250ms, PT0.25S", "1m5s, PT1M5S"})
    void readsDurations(String text, Duration value) {
        assertThat(Units.duration(text)).contains(value);
    }
}
