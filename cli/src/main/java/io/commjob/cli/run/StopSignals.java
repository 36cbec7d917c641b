package io.commjob.cli.run;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts the signals that ask the job to stop. The first stops it gracefully, and the second at once. */
final class StopSignals {
    static final int SIGPIPE = 13;

    private static final int SIGHUP = 1;
    private static final Map<String, Integer> SIGNALS = Map.of("HUP", SIGHUP, "INT", 2, "TERM", 15);

    private final AtomicInteger first = new AtomicInteger();
    private final AtomicInteger count = new AtomicInteger();
    private final Runnable onChange;

    StopSignals(Runnable onChange) {
        this.onChange = onChange;
    }

    /** A shutdown hook would see only the first signal, and not its number. Reflection avoids javac's warning. */
    void catchSignals() {
        try {
            Class<?> signal = Class.forName("sun.misc.Signal");
            Class<?> handler = Class.forName("sun.misc.SignalHandler");
            MethodHandle raise =
                    MethodHandles.lookup().bind(this, "raise", MethodType.methodType(void.class, int.class));
            for (Map.Entry<String, Integer> entry : SIGNALS.entrySet()) {
                MethodHandle handle = MethodHandles.dropArguments(
                        MethodHandles.insertArguments(raise, 0, entry.getValue()), 0, signal);
                signal.getMethod("handle", signal, handler)
                        .invoke(
                                null,
                                signal.getConstructor(String.class).newInstance(entry.getKey()),
                                MethodHandleProxies.asInterfaceInstance(handler, handle));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the Java runtime lacks jdk.unsupported", e);
        }
    }

    void raise(int signal) {
        // A closed terminal or pipe can send several signals, so SIGHUP and SIGPIPE never count as the second.
        if (first.compareAndSet(0, signal) || (signal != SIGPIPE && signal != SIGHUP)) {
            count.incrementAndGet();
        }
        onChange.run();
    }

    int count() {
        return count.get();
    }

    /** 128 plus the first signal's number, as a shell reports it. */
    int exitCode() {
        return 128 + first.get();
    }
}
