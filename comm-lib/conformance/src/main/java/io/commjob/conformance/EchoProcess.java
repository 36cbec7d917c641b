package io.commjob.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.engine.api.Transport;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.api.TransportOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.InvocationTargetException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Pod 1 of two in a process of its own, so that tests can signal it. It sends back what arrives on {@link #TAG}. */
public final class EchoProcess implements AutoCloseable {
    public static final long TAG = 7;
    public static final int CAPACITY = 4 << 20;
    private static final Duration LIFETIME = Duration.ofMinutes(5);

    private final Process process;
    private final String firstLine;

    EchoProcess(
            Class<? extends Transport> type, TransportOptions options, byte[] parent, Map<String, String> variables) {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                EchoProcess.class.getName(),
                type.getName(),
                options.listenAt().getAddress().getHostAddress(),
                Boolean.toString(options.rdma()),
                Boolean.toString(options.sharedMemory()),
                HexFormat.of().formatHex(parent));
        builder.environment().putAll(variables);
        try {
            process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
            firstLine = String.valueOf(process.inputReader(UTF_8).readLine());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The transport's address in hex, or the reason why it did not open. */
    public String firstLine() {
        return firstLine;
    }

    public byte[] address() {
        return HexFormat.of().parseHex(firstLine);
    }

    public void signal(String name) throws IOException, InterruptedException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                .start()
                .waitFor();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] arguments) throws Exception {
        TransportOptions options = new TransportOptions(
                new InetSocketAddress(InetAddress.ofLiteral(arguments[1]), 0),
                Boolean.parseBoolean(arguments[2]),
                Boolean.parseBoolean(arguments[3]));
        Class<? extends Transport> type = Class.forName(arguments[0]).asSubclass(Transport.class);
        try (Transport transport = open(type, options)) {
            System.out.println(HexFormat.of().formatHex(transport.address()));
            Pod pod = new Pod(transport);
            pod.start(1, List.of(HexFormat.of().parseHex(arguments[4]), transport.address()), Testbed.token());
            echo(pod);
        } catch (TransportException e) {
            System.out.println(e.getMessage());
        }
    }

    static Transport open(Class<? extends Transport> type, TransportOptions options) {
        try {
            return type.getConstructor(TransportOptions.class).newInstance(options);
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void echo(Pod pod) {
        MemorySegment buffer = Arena.global().allocate(CAPACITY);
        long deadlineNs = System.nanoTime() + LIFETIME.toNanos();
        Outcome pending = pod.receive(TAG, buffer);
        boolean receiving = true;
        while (pod.failures.isEmpty() && pending.failure() == null && System.nanoTime() - deadlineNs < 0) {
            if (pending.ended()) {
                pending = receiving ? pod.send(0, TAG, buffer.asSlice(0, pending.bytes())) : pod.receive(TAG, buffer);
                receiving = !receiving;
            } else if (pod.transport.progress() == 0) {
                pod.transport.sleep((int) LIFETIME.toMillis());
            }
        }
    }
}
