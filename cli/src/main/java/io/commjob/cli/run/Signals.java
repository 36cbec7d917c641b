package io.commjob.cli.run;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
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
            call("kill", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_INT), (int) process.pid(), signal);
        }
    }

    private void receive() {
        MemorySegment blocked = Arena.global().allocate(SIGSET_BYTES, Long.BYTES);
        MemorySegment number = Arena.global().allocate(JAVA_INT);
        call(
                "pthread_sigmask",
                FunctionDescriptor.of(JAVA_INT, JAVA_INT, ADDRESS, ADDRESS),
                0,
                MemorySegment.NULL,
                blocked);
        while (call("sigwait", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), blocked, number) == 0) {
            handler.accept(number.get(JAVA_INT, 0));
        }
    }

    @SuppressWarnings("restricted")
    private static int call(String function, FunctionDescriptor type, Object... arguments) {
        Linker linker = Linker.nativeLinker();
        try {
            return (int) linker.downcallHandle(linker.defaultLookup().findOrThrow(function), type)
                    .invokeWithArguments(arguments);
        } catch (Throwable e) {
            throw new LinkageError("cannot call " + function, e);
        }
    }
}
