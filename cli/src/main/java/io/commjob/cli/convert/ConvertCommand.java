package io.commjob.cli.convert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.cli.manifest.Manifests;
import io.commjob.cli.manifest.YamlWriter;
import io.commjob.control.support.Text;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code commjob convert}. */
@Command(
        name = "convert",
        description =
                "Prints the CommJob for an MPIJob, a PyTorchJob or a JobSet, and names what it cannot carry over.")
public final class ConvertCommand implements Callable<Integer> {
    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            required = true,
            description = "A manifest with one or more such jobs; - is standard input.")
    private String file = "";

    @Option(
            names = "--validate",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether to refuse unknown fields in the pod templates (default: true).")
    private boolean validate = true;

    @Override
    public Integer call() {
        List<ObjectNode> resources = Manifests.readAll(file);
        List<ObjectNode> jobs =
                resources.stream().filter(Conversion::isConvertible).toList();
        if (jobs.isEmpty()) {
            throw new UserError(Manifests.describe(file) + " holds no MPIJob, PyTorchJob or JobSet");
        }
        List<Conversion> conversions =
                jobs.stream().map(job -> Conversion.of(job, validate)).toList();

        String yaml =
                conversions.stream().map(Conversion::job).map(YamlWriter::write).collect(Collectors.joining("---\n"));
        System.out.writeBytes(yaml.getBytes(UTF_8));
        if (System.out.checkError()) {
            throw new UserError("cannot write to standard output");
        }
        conversions.forEach(conversion -> conversion.notes().forEach(note -> print(conversion.source(), note)));
        resources.stream()
                .filter(other -> !Conversion.isConvertible(other))
                .forEach(other -> print(Conversion.nameOf(other), "left out: it is not a job to convert"));
        return 0;
    }

    private static void print(String resource, String note) {
        System.err.println(Text.printable("commjob: " + resource + ": " + note).replace('\n', ' '));
    }
}
