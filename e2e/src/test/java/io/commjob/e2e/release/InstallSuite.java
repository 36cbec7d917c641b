package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code make test-release}: a user has the release's files in a folder, and nothing of the checkout. */
class InstallSuite {
    private static final String VERSION = Repository.VERSION;
    private static final String REGISTRY = "10.200.0.1:5000";

    @TempDir
    static Path folder;

    private static String commjob;

    @BeforeAll
    static void download() {
        Command.of("cp", "-R", Repository.ROOT.resolve("build/release/commjob-" + VERSION) + "/.", folder.toString())
                .output();
        here("sha256sum", "--check", "SHA256SUMS").output();
        here("tar", "--extract", "--file", "commjob-" + VERSION + "-linux-amd64.tar.gz")
                .output();
        commjob = folder.resolve("commjob-" + VERSION + "/bin/commjob").toString();
    }

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void itIsPushedAndInstalledOverThePreviousReleaseWhoseJobRunsOn(@TempDir Path storage) throws IOException {
        Path settings = Files.writeString(
                storage.resolve("registry.yaml"),
                "{version: 0.1, http: {addr: '%s'}, storage: {filesystem: {rootdirectory: %s}}}"
                        .formatted(REGISTRY, storage));
        try (Cluster cluster = Cluster.startBare(2);
                Running registry = cluster.command("docker-registry", "serve", settings.toString())
                        .start()) {
            Namespace jobs = cluster.newNamespace();
            startJobOfThePreviousRelease(cluster, jobs);
            List<JsonNode> before = jobs.list("pods");

            registry.awaitOutput("listening on");
            String chart = "oci://" + REGISTRY + "/charts/commjob --plain-http --version " + VERSION;
            cluster.command("bash", "-ec", """
                            ./push --plain-http %1$s
                            helm show crds %2$s | sed -n '/^apiVersion/,$p' | kubectl apply --server-side --force-conflicts -f -
                            helm upgrade commjob %2$s --namespace commjob-system --reset-values --wait --timeout 4m
                            kubectl apply --namespace %3$s -f pushed/allreduce.yaml
                            kubectl apply --dry-run=server --server-side --force-conflicts -f pushed/install.yaml
                            """.formatted(REGISTRY, chart, jobs.name()))
                    .in(folder)
                    .deadline(Duration.ofMinutes(8))
                    .output();

            assertThat(jobs.awaitPhase("allreduce", "Succeeded")
                            .at("/status/assigned/sidecarImage")
                            .asText())
                    .isEqualTo(REGISTRY + "/commjob/sidecar:" + VERSION);
            assertThat(cluster.command(commjob, "status", "old", "--namespace", jobs.name())
                            .in(folder)
                            .output())
                    .contains("attempt 0: running");
            for (JsonNode pod : before) {
                String name = pod.at("/metadata/name").asText();
                assertThat(jobs.get("pod/" + name).at("/metadata/uid")).isEqualTo(pod.at("/metadata/uid"));
                jobs.kubectl("exec", name, "--", "touch", "/commjob/go").output();
            }
            assertThat(jobs.awaitPhase("old", "Succeeded").at("/status/attempt").asInt())
                    .isZero();
        }
    }

    @Test
    void theWheelRunsAProgram() {
        String python = System.getenv("COMMJOB_TOOLS") + "/python-oldest/bin/python";
        here(
                        python,
                        "-m",
                        "pip",
                        "install",
                        "--no-index",
                        "--find-links",
                        ".",
                        "--target",
                        "site",
                        "commjob==" + VERSION)
                .output();
        String program =
                "import commjob; x = commjob.empty(1); x[:] = 2; commjob.world().allreduce(x); print(x[0], commjob.__file__)";

        assertThat(here(commjob, "run", "--pods", "2", "--", python, "-c", program)
                        .env("PYTHONPATH", folder + "/site")
                        .output()
                        .lines())
                .hasSize(2)
                .containsOnly("4.0 " + folder + "/site/commjob/__init__.py");
    }

    @Test
    void theMavenArtefactRunsAProgram(@TempDir Path repository) throws IOException {
        Files.writeString(
                folder.resolve("pom.xml"), """
                <project>
                  <modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>sum</artifactId><version>1</version>
                  <repositories><repository><id>release</id><url>%s</url></repository></repositories>
                  <dependencies>
                    <dependency><groupId>io.commjob</groupId><artifactId>commjob-client</artifactId><version>%s</version></dependency>
                  </dependencies>
                </project>""".formatted(folder.resolve("maven").toUri(), VERSION));
        Files.writeString(folder.resolve("Sum.java"), """
                import io.commjob.client.*;
                void main() {
                    try (Session session = Session.open()) {
                        long[] total = {2};
                        session.world().allReduce(Buffer.wrap(total), Op.SUM);
                        System.out.println(total[0]);
                    }
                }""");
        here("mvn", "--offline", "-Daether.offline.protocols=file", "-Dmaven.repo.local=" + repository)
                .with("-Dmaven.repo.local.tail=" + System.getProperty("localRepository"), "-Dmdep.outputFile=classpath")
                .with(
                        "--settings",
                        Files.writeString(folder.resolve("settings.xml"), "<settings/>")
                                .toString())
                .with("org.apache.maven.plugins:maven-dependency-plugin:3.9.0:build-classpath")
                .output();
        String classpath = Files.readString(folder.resolve("classpath"));

        assertThat(classpath.split(":", -1)).allMatch(jar -> Path.of(jar).startsWith(repository));
        assertThat(here(commjob, "run", "--pods", "2", "--", "java", "-cp", classpath, "Sum.java")
                        .output()
                        .lines())
                .containsExactly("4", "4");
        for (String artifact : List.of("commjob-client", "commjob-crds")) {
            for (String kind : List.of("sources", "javadoc")) {
                assertThat(folder.resolve(
                                "maven/io/commjob/%1$s/%2$s/%1$s-%2$s-%3$s.jar".formatted(artifact, VERSION, kind)))
                        .exists();
            }
        }
    }

    @Test
    void everyPartHasTheVersionAndEveryLibraryALicence() throws IOException {
        assertThat(here(commjob, "--version").output().strip()).isEqualTo("commjob " + VERSION);
        assertThat(Files.readString(folder.resolve("install.yaml")))
                .contains("commjob/operator:" + VERSION, "kind: CustomResourceDefinition");
        JsonNode platform =
                Documents.yaml(Files.readString(folder.resolve("krew.yaml"))).at("/spec/platforms/0");
        assertThat(Files.readString(folder.resolve("SHA256SUMS")))
                .contains(platform.path("sha256").asText() + "  commjob-" + VERSION + "-linux");

        List<JsonNode> libraries = Documents.json(Files.readString(folder.resolve("sbom.cdx.json")))
                .path("components")
                .valueStream()
                .filter(component -> !component.path("group").asText().equals("io.commjob"))
                .toList();
        assertThat(libraries)
                .extracting(library -> library.path("name").asText())
                .contains("ucx", "openjdk", "jucx", "quarkus-core")
                .doesNotContain("assertj-core");
        assertThat(libraries).noneMatch(library -> library.path("licenses").isEmpty());
    }

    private static void startJobOfThePreviousRelease(Cluster cluster, Namespace jobs) {
        Release previous = Release.all().getLast();
        cluster.load("previous-operator", "release-" + previous.version());
        cluster.command(
                        "helm",
                        "install",
                        "commjob",
                        previous.home().resolve("helm/commjob").toString())
                .with("--namespace", "commjob-system", "--create-namespace", "--wait", "--set", "operator.replicas=1")
                .with(
                        "--set",
                        "operator.repository=commjob/previous-operator,operator.tag=" + VERSION
                                + ",sidecar.repository=commjob/release")
                .deadline(Duration.ofMinutes(4))
                .output();
        jobs.apply("""
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: old}
                spec:
                  sharedMemory: 24Mi
                  roles:
                    - name: w
                      pods: 2
                      template:
                        spec:
                          containers:
                            - name: app
                              image: commjob/release:%s
                              command: [sh, -ec, 'until [ -e /commjob/go ]; do sleep 0.5; done; commjob-example allreduce']
                """.formatted(previous.version()));
        jobs.awaitPhase("old", "Running");
    }

    private static Command here(String... words) {
        return Command.of(words).in(folder);
    }
}
