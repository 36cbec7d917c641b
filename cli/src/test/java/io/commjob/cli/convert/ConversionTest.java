package io.commjob.cli.convert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.cli.manifest.Manifests;
import io.commjob.cli.manifest.YamlWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConversionTest {
    private static final Map<String, String> HEADS = Map.of(
            "mpi", "apiVersion: kubeflow.org/v2beta1, kind: MPIJob",
            "mpi1", "apiVersion: kubeflow.org/v1, kind: MPIJob",
            "old", "apiVersion: kubeflow.org/v1alpha1, kind: MPIJob",
            "torch", "apiVersion: kubeflow.org/v1, kind: PyTorchJob",
            "set", "apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet");

    @TempDir
    private Path folder;

    private static ObjectNode sample(String name) {
        return Manifests.readAll("src/test/resources/convert/" + name + ".yaml").getFirst();
    }

    private ObjectNode parse(String yaml) throws IOException {
        return Manifests.readAll(
                        Files.writeString(folder.resolve("job.yaml"), yaml).toString())
                .getFirst();
    }

    /** In the spec, T stands for a template, and T<…> for one whose container has these fields. */
    private Conversion convert(String kind, String spec) throws IOException {
        String expanded = spec.replaceAll("\\bT\\b(?!<)", "T<command: [run]>")
                .replaceAll("\\bT<(.*?)>", "template: {spec: {containers: [{name: a, $1}]}}");
        return Conversion.of(parse("{%s, metadata: {name: j}, spec: {%s}}".formatted(HEADS.get(kind), expanded)), true);
    }

    private static List<String> fields(Conversion conversion, String verdict) {
        return conversion.notes().stream()
                .map(note -> note.split(": ", 3))
                .filter(parts -> parts[0].equals(verdict))
                .map(parts -> parts[1])
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mpijob", "pytorchjob", "jobset"})
    void printsTheExpectedJob(String name) throws IOException {
        String yaml = YamlWriter.write(Conversion.of(sample(name), true).job());

        assertThat(parse(yaml)).isEqualTo(sample(name + ".commjob"));
    }

    @Test
    void namesWhatItCannotCarryOver() {
        assertThat(fields(Conversion.of(sample("mpijob"), true), "not carried over"))
                .containsExactlyInAnyOrder(
                        "spec.sshAuthMountPath",
                        "spec.runPolicy.schedulingPolicy.minAvailable",
                        "spec.mpiReplicaSpecs.Worker.template.spec.containers[0].command",
                        "spec.mpiReplicaSpecs.Worker.template.spec.containers[0].readinessProbe");
        assertThat(fields(Conversion.of(sample("pytorchjob"), true), "not carried over"))
                .containsExactlyInAnyOrder("spec.runPolicy.managedBy", "spec.pytorchReplicaSpecs.worker.restartPolicy");
        Conversion set = Conversion.of(sample("jobset"), true);
        assertThat(fields(set, "not carried over"))
                .containsExactlyInAnyOrder(
                        "metadata.annotations.alpha.jobset.sigs.k8s.io/exclusive-topology",
                        "spec.network.subdomain",
                        "spec.failurePolicy.rules",
                        "spec.successPolicy.targetReplicatedJobs",
                        "spec.replicatedJobs[1].dependsOn",
                        "spec.replicatedJobs[1].template.spec.podReplacementPolicy");
        assertThat(fields(set, "check"))
                .contains(
                        "spec.replicatedJobs[1].template.spec.template.spec.containers[0].env[1].valueFrom.fieldRef.fieldPath");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            mpi   | slotsPerWorker: 4, runLauncherAsWorker: true, mpiReplicaSpecs: {Launcher: {T}, Worker: {replicas: 1, T}} | /roles/0/ranksPerPod | 4
            mpi   | mpiReplicaSpecs: {Launcher: {T}}                                                  | /roles/0/ranksPerPod | 1
            mpi   | mpiImplementation: MPICH, mpiReplicaSpecs: {Launcher: {T<command: [/etc/mpi/hostfile]>}} | /roles/0/template/spec/containers/0/command/0 | $(COMMJOB_DIR)/remote/hostfile.hydra
            mpi1  | cleanPodPolicy: All, mpiReplicaSpecs: {Launcher: {T}, Worker: {T}}                | /runPolicy/keepPods | Never
            mpi1  | mpiReplicaSpecs: {Launcher: {T}, Worker: {T}}                                     | /runPolicy/backoffLimit | 0
            torch | nprocPerNode: "4", pytorchReplicaSpecs: {Worker: {T}}                             | /roles/0/ranksPerPod | 4
            torch | nprocPerNode: "4", pytorchReplicaSpecs: {Worker: {T<command: [torchrun, --nproc-per-node, "2"]>}} | /roles/0/ranksPerPod | 2
            torch | elasticPolicy: {nProcPerNode: 3}, pytorchReplicaSpecs: {Worker: {T}}              | /roles/0/ranksPerPod | 3
            torch | pytorchReplicaSpecs: {Worker: {T<command: [train.sh], resources: {limits: {nvidia.com/gpu: 8}}>}} | /roles/0/template/spec/containers/0/env/0/value | auto
            torch | pytorchReplicaSpecs: {Master: {T<args: [$(RANK)]>}}                               | /roles/0/template/spec/containers/0/args/0 | $(NODE_RANK)
            torch | pytorchReplicaSpecs: {Master: {restartPolicy: ExitCode, T}}                       | /runPolicy/fatalExitCodes/126 | 127
            torch | pytorchReplicaSpecs: {Master: {restartPolicy: Never, T}}                          | /runPolicy/backoffLimit | 0
            torch | elasticPolicy: {maxRestarts: 9}, pytorchReplicaSpecs: {Worker: {T}}               | /runPolicy/backoffLimit | 9
            set   | replicatedJobs: [{name: w, template: {spec: {parallelism: 8, completions: 2, T}}}] | /roles/0/pods | 2
            set   | replicatedJobs: [{name: w, template: {spec: {activeDeadlineSeconds: 30, T}}}]     | /runPolicy/activeDeadlineSeconds | 30
            set   | successPolicy: {targetReplicatedJobs: [b]}, replicatedJobs: [{name: a, template: {spec: {T}}}, {name: b, template: {spec: {T}}}] | /successRoles/0 | b
            set   | startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: [{name: a, template: {spec: {T}}}, {name: b, template: {spec: {T}}}] | /roles/1/dependsOn/0/name | a
            set   | replicatedJobs: [{name: a, template: {spec: {T}}}, {name: b, dependsOn: [{name: a, status: Complete}], template: {spec: {T}}}] | /roles/1/dependsOn/0/status | Complete
            set   | replicatedJobs: [{name: a, replicas: 0}, {name: w, template: {spec: {T}}}]        | /roles/0/name | w
            """)
    void carriesOver(String kind, String spec, String pointer, String value) throws IOException {
        assertThat(convert(kind, spec).job().at("/spec" + pointer).asText()).isEqualTo(value);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            mpi   | future: {x: 1}, mpiReplicaSpecs: {Launcher: {T}}                                  | not carried over: spec.future:
            mpi   | mpiReplicaSpecs: {Launcher: {T}, Server: {T}}                                     | not carried over: spec.mpiReplicaSpecs.Server:
            mpi   | mpiReplicaSpecs: {Launcher: {T<command: [/etc/mpi/discover_hosts.sh]>}}           | command[0]: /etc/mpi/discover_hosts.sh does not exist
            torch | elasticPolicy: {minReplicas: 1}, pytorchReplicaSpecs: {Worker: {T}}               | not carried over: spec.elasticPolicy.minReplicas:
            torch | pytorchReplicaSpecs: {Worker: {T<command: [torchrun]>}}                           | check: spec.nprocPerNode:
            set   | replicatedJobs: [{name: w, template: {spec: {completions: 5, T}}}]                | not carried over: spec.replicatedJobs[0].template.spec.completions:
            set   | replicatedJobs: [{name: w, template: {spec: {T<command: [j-w-0-$i.j]>}}}]         | j-w-0-$i.j seems to build a host name
            """)
    void tells(String kind, String spec, String note) throws IOException {
        assertThat(convert(kind, spec).notes()).anyMatch(line -> line.contains(note));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            old   | replicas: 2                                                                       | apiVersion must be kubeflow.org/v2beta1 or kubeflow.org/v1
            mpi   | mpiReplicaSpecs: {Worker: {T}}                                                    | spec.mpiReplicaSpecs.Launcher is missing
            mpi   | mpiReplicaSpecs: []                                                               | spec.mpiReplicaSpecs must be an object
            mpi   | mpiReplicaSpecs: {Launcher: {T<image: x>}}                                        | containers[0].command is needed
            mpi   | mpiReplicaSpecs: {Launcher: {T<command: mpirun>}}                                 | containers[0].command must be a list
            mpi   | slotsPerWorker: two, mpiReplicaSpecs: {Launcher: {T}}                             | spec.slotsPerWorker must be a whole number
            mpi   | slotsPerWorker: 300, mpiReplicaSpecs: {Launcher: {T}}                             | would be refused: spec.roles[0].ranksPerPod must be
            torch | pytorchReplicaSpecs: {Master: {template: {}}}                                     | template.spec.containers must be a list
            torch | pytorchReplicaSpecs: {Master: {T<imag: x>}}                                       | unknown field spec.roles[0].template.spec.containers[0].imag
            torch | pytorchReplicaSpecs: {Master: {restartPolicy: never, T}}                          | restartPolicy must be one of
            torch | nprocPerNode: many, pytorchReplicaSpecs: {Master: {T}}                            | spec.nprocPerNode must be auto
            set   | replicatedJobs: []                                                                | needs at least one job with pods
            set   | replicatedJobs: [{name: w, replicas: 99999, template: {spec: {parallelism: 99999, T}}}] | pods must be from 1 to 8192
            """)
    void refusesInOneSentence(String kind, String spec, String message) {
        assertThatThrownBy(() -> convert(kind, spec))
                .isInstanceOf(UserError.class)
                .hasMessageStartingWith("cannot convert ")
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "y",
                "N",
                "on",
                "1e3",
                "0o17",
                "1_000",
                "0x1F",
                "010",
                "",
                "null",
                "~",
                "12:30",
                "2026-01-01",
                "<<"
            })
    void quotesWhatKubectlWouldNotReadAsText(String text) {
        assertThat(YamlWriter.write(sample("mpijob").objectNode().put("value", text)))
                .isEqualTo("value: '" + text + "'\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a\nb\n", " a\n\n\tb \n\n", "a: #b", "é☠😀", "a\r\nb", "bell\u0007", "- x"})
    void keepsAnyText(String text) throws IOException {
        ObjectNode resource = sample("mpijob").objectNode().put("value", text);

        assertThat(parse(YamlWriter.write(resource))).isEqualTo(resource);
    }
}
