package io.commjob.sidecar.pmix;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.control.settings.PmiAddress;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** The process's one PMIx server. It starts at the first PMIx connection, and serves all later attempts too. */
final class Library {
    /** Runs the calls that block, which would hold up the other virtual threads of a sidecar with one core. */
    static final Executor THREAD = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("pmix").daemon().factory());

    private static @Nullable Library started;

    /** On loopback. */
    final int port;

    private final long onCommit = Upcalls.onCommit();

    private Library(String hostName, Path directory) {
        try (InfoList.Array settings = InfoList.build(infos -> infos.text(Pmix.PMIX_HOSTNAME, hostName)
                .text(Pmix.PMIX_SERVER_NSPACE, PmiAddress.SERVER_NAMESPACE)
                .number(Pmix.PMIX_SERVER_RANK, 0, Pmix.PMIX_PROC_RANK)
                .text(Pmix.PMIX_SERVER_TMPDIR, directory.toString())
                .text(Pmix.PMIX_SYSTEM_TMPDIR, directory.toString())
                .number(Pmix.PMIX_TCP_DISABLE_IPV6, 1, Pmix.PMIX_BOOL))) {
            Native.check("PMIx_server_init", Upcalls.module(), settings.elements(), settings.size());
        }
        port = findPort();
    }

    /** Call it, and the other methods, on {@link #THREAD}. */
    static Library get(String hostName, Path directory) {
        if (started == null) {
            started = new Library(hostName, directory);
        }
        return started;
    }

    void register(Namespace namespace, JobInfo job, int[] localRanks, Greeting user) {
        Upcalls.current = namespace;
        try (Arena arena = Arena.ofConfined();
                InfoList.Array infos = InfoList.build(job::addTo)) {
            long name = Native.procs(arena, job.namespace(), 0);
            Native.check("PMIx_server_register_nspace", name, localRanks.length, infos.elements(), infos.size());
            for (int rank : localRanks) {
                long proc = Native.procs(arena, job.namespace(), rank);
                Native.check("PMIx_server_register_client", proc, user.uid(), user.gid());
                // Answered when the rank has committed its addresses.
                Native.check("PMIx_server_dmodex_request", proc, onCommit, rank);
            }
        }
    }

    void deregister(String namespace) {
        Upcalls.current = null;
        try (Arena arena = Arena.ofConfined()) {
            Native.call("PMIx_server_deregister_nspace", Native.procs(arena, namespace, 0));
        }
    }

    /** The library tells its address only among the variables that it would give a rank. */
    private static int findPort() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment variables = arena.allocate(JAVA_LONG);
            Native.check(
                    "PMIx_server_setup_fork", Native.procs(arena, PmiAddress.SERVER_NAMESPACE, 0), variables.address());
            long list = variables.get(JAVA_LONG, 0);
            for (long next = list; Native.pointerAt(next) != 0; next += Long.BYTES) {
                String variable = Native.string(Native.pointerAt(next));
                if (variable.startsWith("PMIX_SERVER_URI") && variable.contains(";tcp4://127.0.0.1:")) {
                    Native.call("PMIx_Argv_free", list);
                    return Integer.parseInt(variable.substring(variable.lastIndexOf(':') + 1));
                }
            }
            throw new IllegalStateException("it does not listen at 127.0.0.1");
        }
    }
}
