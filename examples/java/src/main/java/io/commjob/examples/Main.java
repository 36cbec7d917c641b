package io.commjob.examples;

import io.commjob.client.CommJobException;
import java.util.Map;
import java.util.TreeMap;

/** {@code commjob-example NAME} runs one of the examples as a rank. */
public final class Main {
    private static final Map<String, Runnable> EXAMPLES = new TreeMap<>(Map.of("allreduce", AllReduce::main));

    private Main() {}

    public static void main(String[] args) {
        Runnable example = args.length == 1 ? EXAMPLES.get(args[0]) : null;
        if (example == null) {
            System.err.println("Usage: commjob-example " + String.join("|", EXAMPLES.keySet()));
            System.exit(2);
            return;
        }
        try {
            example.run();
        } catch (CommJobException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }
}
