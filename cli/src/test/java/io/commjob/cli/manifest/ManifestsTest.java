package io.commjob.cli.manifest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.cli.common.UserError;
import io.commjob.lifecycle.plan.JobReader;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ManifestsTest {
    private static final String JOB = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: train}
            spec:
              roles:
                - name: worker
                  pods: 2
                  template:
                    spec:
                      containers:
                        - name: app
                          command: [echo, é, 2026-01-01, 12:30]
                          resources: {limits: {cpu: 0.5}}
            """;
    private static final String SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: other}\n";
    private static final JsonNode PLAIN = find(JOB);

    static Stream<Arguments> spellings() {
        return Stream.of(
                argumentSet("CRLF", utf8(JOB.replace("\n", "\r\n"))),
                argumentSet("byte-order mark", utf8("\uFEFF" + JOB)),
                argumentSet("UTF-16", ("\uFEFF" + JOB).getBytes(UTF_16LE)),
                argumentSet(
                        "several documents", utf8("---\n# nothing\n---\n" + SERVICE + "---\n\uFEFF" + JOB + "---\n")),
                argumentSet("JSON with tabs", utf8(PLAIN.toPrettyString().replace("  ", "\t"))),
                argumentSet("a stream of JSON", utf8("{\"kind\": \"Service\"}\n" + PLAIN)),
                argumentSet("JSON with a comment", utf8(PLAIN + " # generated\n")),
                argumentSet("a List", utf8("{\"kind\": \"List\", \"items\": [" + PLAIN + "]}")),
                argumentSet("a whole number with a point", utf8(JOB.replace("pods: 2", "pods: 2.0"))));
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void everySpellingGivesTheSameJob(byte[] file) {
        JsonNode job = Manifests.find(file, "job.yaml", null);
        KubernetesFields.check(job);
        assertThat(job).hasToString(PLAIN.toString());
        assertThat(JobReader.readManifest(job).roles().getFirst().app().path("command"))
                .hasToString("[\"echo\",\"é\",\"2026-01-01\",\"12:30\"]");
    }

    @Test
    void anchorsAndMergesAreResolved() {
        JsonNode job = find(JOB.replace("- name: worker", "- &first\n      name: worker")
                + "    - {<<: *first, name: second, pods: 3}\n");
        assertThat(JobReader.readManifest(job).podCount()).isEqualTo(5);
        assertThat(job.at("/spec/roles/1/template")).isEqualTo(job.at("/spec/roles/0/template"));
    }

    @Test
    void aNamePicksOneOfSeveralJobs() {
        byte[] two = utf8(JOB + "---\n" + JOB.replace("train", "eval"));
        assertThat(Manifests.find(two, "f", "eval").at("/metadata/name").asText())
                .isEqualTo("eval");
        assertThatThrownBy(() -> Manifests.find(two, "f", null))
                .hasMessage("f holds the jobs train, eval; pick one with --name");
    }

    static Stream<Arguments> mistakes() {
        String bomb = "a: &a [x, x, x, x, x, x, x, x, x, x]\n";
        for (char name = 'b'; name <= 'k'; name++) {
            bomb += name + ": &" + name + " [" + ("*" + (char) (name - 1) + ", ").repeat(10) + "]\n";
        }
        return Stream.of(
                argumentSet("empty", utf8(""), "holds no resource with kind: CommJob"),
                argumentSet("prose", utf8("hello"), "holds no resource with kind: CommJob"),
                argumentSet("a tab", utf8(JOB.replace("  roles", "\troles")), "not valid YAML at line 5"),
                argumentSet("a repeated key", utf8(JOB + "spec: {}\n"), "duplicate key spec"),
                argumentSet("cut JSON", utf8("{\"kind\": [\"CommJob\""), "not valid JSON: at line 1"),
                argumentSet("Latin-1", JOB.getBytes(ISO_8859_1), "not text in UTF-8 or UTF-16"),
                argumentSet("a Java tag", utf8("a: !!java.io.File [x]"), "not valid YAML"),
                argumentSet("a loop", utf8("a: &a [*a]"), "refer to themselves or expand too far"),
                argumentSet("a bomb", utf8(bomb), "refer to themselves or expand too far"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMalformedFileGetsOneLine(byte[] file, String message) {
        assertThatThrownBy(() -> Manifests.find(file, "job.yaml", null))
                .isInstanceOf(UserError.class)
                .hasMessageStartingWith("job.yaml ")
                .hasMessageContaining(message)
                .hasMessageNotContaining("\n");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "resources:|resource:|unknown field spec.roles[0].template.spec.containers[0].resource",
                "{name: train}|{name: train, label: {}}|unknown field metadata.label",
                "12:30|5|spec.roles[0].template.spec.containers[0].command[3] must be a string; put it in quotes",
                "resources: {limits: {cpu: 0.5}}|env: {A: b}|spec.roles[0].template.spec.containers[0].env must be a list",
                "resources: {limits: {cpu: 0.5}}|ports: [{containerPort: 99999999999}]|spec.roles[0].template.spec.containers[0].ports[0].containerPort must be a whole number within range"
            })
    void aMistakeInKubernetesOwnFieldsIsNamedByItsPath(String right, String wrong, String message) {
        assertThatThrownBy(() -> KubernetesFields.check(find(JOB.replace(right, wrong))))
                .hasMessage(message);
    }

    private static JsonNode find(String text) {
        return Manifests.find(utf8(text), "job.yaml", null);
    }

    private static byte[] utf8(String text) {
        return text.getBytes(UTF_8);
    }
}
