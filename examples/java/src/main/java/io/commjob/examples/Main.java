package io.commjob.examples;

import io.commjob.client.CommJobException;

/** {@code commjob-example allreduce} runs that example as a rank. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        if (args.length != 1 || !args[0].equals("allreduce")) {
            System.err.println("Usage: commjob-example allreduce");
            System.exit(2);
        }
        try {
            AllReduce.main();
        } catch (CommJobException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }
}
