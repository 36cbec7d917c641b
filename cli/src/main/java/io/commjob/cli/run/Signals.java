package io.commjob.cli.run;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.function.IntConsumer;

/** Receives and sends POSIX signals. bin/commjob has blocked those that users send, so that one thread can wait for them. */
final class Signals {
    static final int SIGHUP = 1;
    static final int SIGINT = 2;
    static final int SIGQUIT = 3;
    static final int SIGPIPE = 13;
    static final int SIGTERM = 15;
    static final int SIGCONT = 18;

    /** A shell reports death by a signal as this plus its number. */
    static final int EXIT_BASE = 128;

    private static final int SIGSET_BYTES = 128;

    /** Until a job runs there is nothing to stop. */
    private volatile IntConsumer handler = signal -> System.exit(EXIT_BASE + signal);

    private Signals() {}

    static Signals listen() {
        Signals signals = new Signals();
        Thread.ofPlatform().name("signals").daemon().start(signals::receive);
        return signals;
    }

    void handleWith(IntConsumer next) {
        handler = next;
    }

    static void send(Process process, int signal) {
        if (process.isAlive()) {
            Libc.call("kill", process.pid(), signal, 0);
        }
    }

    private void receive() {
        MemorySegment blocked = Arena.global().allocate(SIGSET_BYTES, Long.BYTES);
        MemorySegment number = Arena.global().allocate(JAVA_INT);
        Libc.call("pthread_sigmask", 0, 0, blocked.address());
        while (Libc.call("sigwait", blocked.address(), number.address(), 0) == 0) {
            handler.accept(number.get(JAVA_INT, 0));
        }
    }

    /** A class of its own, so that the signals' thread links it, and not the one that starts the job. */
    @SuppressWarnings("restricted")
    private static final class Libc {
        /** amd64 passes integers and pointers in the same registers, so one handle serves all three functions. */
        private static final MethodHandle CALL =
                Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));

        static int call(String function, long a, long b, long c) {
            try {
                return (int)
                        CALL.invokeExact(Linker.nativeLinker().defaultLookup().findOrThrow(function), a, b, c);
            } catch (Throwable e) {
                throw new LinkageError("cannot call " + function, e);
            }
        }
    }
}
