package io.commjob.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.MonitorProtocol;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicBoolean;

/** The thread that tells the sidecar, when it asks, where this process's threads stand. */
public final class StackMonitor {
    private static final int MAX_FRAMES = 100;
    private static final AtomicBoolean STARTED = new AtomicBoolean();

    private StackMonitor() {}

    /** Only the first call in a process has an effect. The calling thread counts as the main one. */
    public static void start(Path attemptDirectory, int rank) {
        if (!"false".equalsIgnoreCase(System.getenv(MonitorProtocol.ENABLED)) && !STARTED.getAndSet(true)) {
            Thread opener = Thread.currentThread();
            Thread monitor = new Thread(
                    () -> serve(attemptDirectory.resolve(ChannelFiles.MONITOR), rank, opener), "commjob-monitor");
            monitor.setDaemon(true);
            monitor.start();
        }
    }

    private static void serve(Path socket, int rank, Thread main) {
        try (SocketChannel sidecar = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            sidecar.write(UTF_8.encode("rank " + rank + "\njoined\n"));
            ByteBuffer request = ByteBuffer.allocate(1);
            while (sidecar.read(request.clear()) > 0) {
                sidecar.write(
                        UTF_8.encode((request.get(0) == MonitorProtocol.ASK_STACK ? stacks(main) : "") + "end\n"));
            }
        } catch (IOException e) {
            // The sidecar has gone, or is of a release that asks for no stacks.
        }
    }

    private static String stacks(Thread main) {
        StringBuilder text = new StringBuilder();
        Thread.getAllStackTraces().entrySet().stream()
                .sorted(Comparator.comparing(entry -> entry.getKey().equals(main)))
                .forEach(entry -> {
                    text.append("Thread\n");
                    for (int i = 0; i < Math.min(MAX_FRAMES, entry.getValue().length); i++) {
                        StackTraceElement frame = entry.getValue()[i];
                        text.append("  File \"" + frame.getFileName() + "\", line " + frame.getLineNumber() + " in "
                                + frame.getClassName() + "." + frame.getMethodName() + "\n");
                    }
                });
        return text.toString();
    }
}
