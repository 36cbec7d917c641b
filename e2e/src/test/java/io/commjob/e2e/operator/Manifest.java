package io.commjob.e2e.operator;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;

/** Builds a CommJob of one role, w, whose ranks run a shell script. Each method merges YAML into one part of it. */
final class Manifest {
    /** Waits until {@link Jobs#release} is called for the pod. */
    static final String WAIT_FOR_RELEASE = "until [ -e /commjob/go ]; do sleep 0.2; done";

    static final String ALLREDUCE = "commjob-example allreduce";

    private final JsonNode job;

    private Manifest(String name, int pods, String script) {
        job = Documents.yaml("""
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: %s}
                spec:
                  sharedMemory: 24Mi
                  roles:
                    - name: w
                      pods: %d
                      template:
                        spec:
                          terminationGracePeriodSeconds: 5
                          containers: [{name: app, image: "%s", command: [sh, -c], env: [{name: COMMJOB_WARM_UP, value: "false"}]}]
                """.formatted(name, pods, Cluster.TEST_IMAGE));
        ((ObjectNode) job.at("/spec/roles/0/template/spec/containers/0"))
                .putArray("args")
                .add(script);
    }

    static Manifest of(String name, int pods, String script) {
        return new Manifest(name, pods, script);
    }

    /** A job whose pods are created and never scheduled. */
    static Manifest gated(String name, int pods) {
        return of(name, pods, "true").pod("schedulingGates: [{name: example.com/hold}]");
    }

    Manifest metadata(String yaml) {
        return merge("/metadata", yaml);
    }

    Manifest spec(String yaml) {
        return merge("/spec", yaml);
    }

    Manifest policy(String yaml) {
        return spec("runPolicy: {" + yaml + "}");
    }

    Manifest role(String yaml) {
        return merge("/spec/roles/0", yaml);
    }

    Manifest pod(String yaml) {
        return merge("/spec/roles/0/template/spec", yaml);
    }

    Manifest app(String yaml) {
        return merge("/spec/roles/0/template/spec/containers/0", yaml);
    }

    Manifest helper(String yaml) {
        ((ArrayNode) job.at("/spec/roles/0/template/spec/containers")).add(Documents.yaml("{" + yaml + "}"));
        return this;
    }

    /** Appends the other manifest's role. */
    Manifest and(Manifest other) {
        ((ArrayNode) job.at("/spec/roles")).add(other.job.at("/spec/roles/0"));
        return this;
    }

    private Manifest merge(String pointer, String yaml) {
        ((ObjectNode) job.at(pointer)).setAll((ObjectNode) Documents.yaml("{" + yaml + "}"));
        return this;
    }

    void applyIn(Namespace namespace) {
        namespace.apply(toString());
    }

    @Override
    public String toString() {
        return job.toString();
    }
}
