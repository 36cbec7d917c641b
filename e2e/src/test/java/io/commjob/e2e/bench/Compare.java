package io.commjob.e2e.bench;

import io.commjob.lifecycle.plan.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code make bench}: runs the implementations in turn, for several rounds, and prints the tables. */
@Command(
        name = "make bench BENCH=",
        sortOptions = false,
        description = "Times CommJob and its peers by turns. The tables and the plot are also saved in build/bench/.")
public final class Compare implements Callable<Integer> {
    @Option(
            names = "--parts",
            split = ",",
            description =
                    "${COMPLETION-CANDIDATES}. Default: all but the last three, or allreduce if one of the next four is given.")
    List<Part> parts = new ArrayList<>();

    @Option(names = "--shapes", split = ",", description = "Pods and ranks in each, such as 2x1,1x4,2x2.")
    List<Shape> shapes = new ArrayList<>();

    @Option(
            names = "--collectives",
            split = ",",
            description = "allreduce, broadcast, allgather, reducescatter, alltoall.")
    List<String> collectives = new ArrayList<>();

    @Option(names = "--sizes", split = ",", converter = Size.class, description = "Bytes, such as 8,1Ki,64Mi.")
    List<Long> sizes = new ArrayList<>();

    @Option(
            names = "--peers",
            split = ",",
            description = "Who runs beside us: ${COMPLETION-CANDIDATES}. commjob is us alone.")
    List<Implementation> peers = new ArrayList<>();

    @Option(
            names = "--rounds",
            description = "How often each implementation starts. Default: 2; 1 for overlap and growth.")
    int rounds;

    @Option(names = "--turns", description = "At each size, in each round. Default: 9; 15 for ddp and 3 for overlap.")
    int turns;

    @Option(names = "--warmup-ms", description = "Before each size. Default: 200.")
    int warmUpMs = 200;

    @Option(names = "--gap-ms", description = "How long the ranks compute between calls. Default: 0, and 5 for gap.")
    int gapMs;

    @Option(names = "--help", usageHelp = true, description = "Show this help.")
    boolean help;

    private final StringBuilder report = new StringBuilder();

    static final class Size implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Units.quantity(text)
                    .map(Number::longValue)
                    .filter(bytes -> bytes > 0 && bytes % Float.BYTES == 0 && bytes <= Integer.MAX_VALUE)
                    .orElseThrow(() -> new IllegalArgumentException("a size is a multiple of 4 bytes, under 2Gi"));
        }
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Compare())
                .registerConverter(Shape.class, Shape::parse)
                .execute(arguments));
    }

    @Override
    public Integer call() throws InterruptedException {
        boolean narrowed = !Stream.of(shapes, collectives, sizes, peers).allMatch(List::isEmpty);
        try {
            print(machine());
            for (Part part : orElse(parts, narrowed ? List.of(Part.ALLREDUCE) : Part.DEFAULT)) {
                run(part);
            }
            return 0;
        } catch (IOException e) {
            System.err.println("bench: " + e.getMessage());
            return 1;
        }
    }

    private void run(Part part) throws IOException, InterruptedException {
        List<Timings> all = new ArrayList<>();
        for (Shape shape : orElse(shapes, part.shapes())) {
            Workload work = new Workload(
                    shape,
                    orElse(collectives, part.collectives()),
                    orElse(sizes, part.sizes()),
                    Duration.ofMillis(Math.max(1, warmUpMs)),
                    Duration.ofMillis(gapMs > 0 ? gapMs : part.gapMs()));
            Timings timings = new Timings(work, implementations(part, work));
            alternate(part, timings);
            all.add(timings);
            print(Tables.of(timings));
            if (part == Part.GROWTH) {
                print(Tables.growth(timings));
            }
        }
        if (part == Part.ALLREDUCE && collectives.isEmpty()) {
            Files.writeString(BenchPaths.BUILT.resolve("allreduce.svg"), Plot.of(all));
        }
    }

    private List<Implementation> implementations(Part part, Workload work) {
        // The lower bounds move as many bytes as an allreduce, so they apply to nothing else.
        boolean hasLowerBounds =
                work.collectives().equals(List.of("allreduce")) && work.gap().isZero();
        return Stream.concat(Stream.of(part.subject()), orElse(peers, part.others(work.shape())).stream())
                .filter(implementation -> hasLowerBounds || !implementation.isLowerBound())
                .distinct()
                .toList();
    }

    private void alternate(Part part, Timings timings) throws IOException, InterruptedException {
        int count = rounds > 0 ? rounds : part.rounds();
        for (int number = 1; number <= count; number++) {
            System.err.printf("%s, %s, round %d of %d%n", part, timings.work().shape(), number, count);
            try (Round round = new Round(timings)) {
                round.run(turns > 0 ? turns : part.turns(), new Random(number));
            }
        }
    }

    private static <T> List<T> orElse(List<T> given, List<T> usual) {
        return given.isEmpty() ? usual : given;
    }

    private void print(String text) throws IOException {
        System.out.println(text);
        Files.writeString(
                BenchPaths.BUILT.resolve("results.md"), report.append(text).append('\n'));
    }

    private static String machine() throws IOException {
        String processor = Files.readAllLines(Path.of("/proc/cpuinfo")).stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.replaceFirst(".*?: ", ""))
                .findFirst()
                .orElse("an unknown processor");
        String load = Files.readString(Path.of("/proc/loadavg")).replaceFirst("(?s) .*", "");
        return Runtime.getRuntime().availableProcessors() + " cores of " + processor + ", Linux "
                + System.getProperty("os.version") + ", load " + load + " at the start.\n";
    }
}
