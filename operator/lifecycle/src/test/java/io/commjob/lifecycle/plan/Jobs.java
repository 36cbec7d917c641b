package io.commjob.lifecycle.plan;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.UncheckedIOException;

public final class Jobs {
    static final String TEMPLATE = "template: {spec: {containers: [{name: app, command: [run]}]}}";

    private Jobs() {}

    /** Reads a spec in YAML's flow style, where T stands for a valid template. */
    public static JobPlan read(String name, String spec) {
        try {
            return JobReader.readManifest(new YAMLMapper()
                    .readTree("{apiVersion: commjob.io/v1alpha1, kind: CommJob, metadata: {name: %s}, spec: {%s}}"
                            .formatted(name, spec.replaceAll("\\bT\\b", TEMPLATE))));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
