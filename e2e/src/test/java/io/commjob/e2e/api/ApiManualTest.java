package io.commjob.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.Batch;
import io.commjob.client.Blocks;
import io.commjob.client.Buffer;
import io.commjob.client.CommJobException;
import io.commjob.client.Communicator;
import io.commjob.client.Group;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ApiManualTest {
    /** The code that the manual's examples assume around them. */
    private static final String FRAME = """
            import static io.commjob.client.DataType.*;
            import static io.commjob.client.Op.*;

            import module java.base;
            import io.commjob.client.*;
            import io.commjob.client.Buffer;

            void main() throws Exception {
                int examples = 0;
                try (Session session = Session.open()) {
                    Communicator world = session.world();
                    int rank = world.rank();
                    EXAMPLES
                }
                IO.println("ran " + examples + " examples");
            }
            """;

    @Test
    void everyExampleRunsAndItsAssertionsHold(@TempDir Path folder) throws IOException {
        List<String> fragments = ApiManual.fragments();
        String statements = fragments.stream()
                .map("{%n%s%nworld.barrier(); examples++; }%n"::formatted)
                .collect(Collectors.joining());
        Path source = Files.writeString(folder.resolve("Examples.java"), FRAME.replace("EXAMPLES", statements));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-cp", JavaRanks.CLIENT_JAR.toString(), source.toString());
        assertThat(status).as(errors.toString(StandardCharsets.UTF_8)).isZero();

        String output = JavaRanks.command(2, 2)
                .with("-ea", "-cp", folder + ":" + JavaRanks.CLIENT_JAR, "Examples")
                .output();

        assertThat(fragments).isNotEmpty().allMatch(fragment -> fragment.contains("assert "));
        assertThat(output.lines()).hasSize(4).containsOnly("ran " + fragments.size() + " examples");
    }

    @Test
    void theFirstProgramRunsWithTheCommandThatIsShown(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("Hello.java"), ApiManual.program());

        String output = Command.of("sh", "-c", "exec " + ApiManual.blocks("sh").getFirst())
                .env("PATH", Repository.DIST.resolve("bin") + ":" + System.getenv("PATH"))
                .in(folder)
                .output();

        assertThat(output.lines()).containsExactlyInAnyOrder("rank 0: 3.0", "rank 1: 3.0");
    }

    @Test
    void namesEveryMethodAndReason() {
        Set<String> implied = Set.of("equals", "hashCode", "toString");
        Stream<String> methods = Stream.of(
                        Session.class,
                        Communicator.class,
                        Group.class,
                        Buffer.class,
                        Blocks.class,
                        Request.class,
                        Region.class,
                        RemoteRegion.class,
                        Batch.class)
                .flatMap(type -> Arrays.stream(type.getMethods()).filter(method -> method.getDeclaringClass() == type))
                .map(Method::getName)
                .map(name -> name.replaceFirst("Async$", ""))
                .filter(name -> !implied.contains(name));
        Stream<String> reasons = Arrays.stream(CommJobException.Reason.values()).map(Enum::name);

        assertThat(Stream.concat(methods, reasons)
                        .filter(name -> !ApiManual.TEXT.matches("(?s).*[`.]" + name + "[`(].*")))
                .isEmpty();
    }
}
