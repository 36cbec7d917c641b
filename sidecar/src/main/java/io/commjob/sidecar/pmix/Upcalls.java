package io.commjob.sidecar.pmix;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.sidecar.support.Log;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Collections;
import java.util.function.ToIntBiFunction;
import org.jspecify.annotations.Nullable;

/** The functions that libpmix calls on its own thread. Each passes its arguments to the current {@link Namespace}. */
final class Upcalls {
    /** The most that any of them takes. As in {@link Native}, one form serves all, and the surplus is not used. */
    private static final int ARGUMENTS = 8;

    private static final FunctionDescriptor FORM = FunctionDescriptor.of(
            JAVA_INT, Collections.nCopies(ARGUMENTS, JAVA_LONG).toArray(MemoryLayout[]::new));

    static volatile @Nullable Namespace current;

    private Upcalls() {}

    /** A pmix_server_module_t. The library refuses the requests that have no function in it, such as a spawn. */
    static long module() {
        MemorySegment module = Arena.global().allocate(Pmix.MODULE_BYTES, Long.BYTES);
        // proc, server_object, cbfunc, cbdata
        add(module, Pmix.MODULE_CLIENT_FINALIZED, (job, words) -> job.finalized(words[0]));
        // proc, server_object, status, msg, procs, nprocs, cbfunc, cbdata
        add(module, Pmix.MODULE_ABORT, (job, words) -> job.abort(words[0], (int) words[2], reply(words, 6)));
        // procs, nprocs, info, ninfo, data, ndata, cbfunc, cbdata
        add(module, Pmix.MODULE_FENCE, (job, words) -> {
            byte[] data = Native.bytes(words[4], words[5]);
            Native.call(Native.FREE, words[4]);
            return job.fence(words[0], words[1], data, reply(words, 6));
        });
        // proc, info, ninfo, cbfunc, cbdata
        add(module, Pmix.MODULE_DIRECT_MODEX, (job, words) -> job.fetch(words[0], reply(words, 3)));
        // proc, queries, nqueries, cbfunc, cbdata
        add(module, Pmix.MODULE_QUERY, (job, words) -> job.query(words[1], words[2], reply(words, 3)));
        // proc, data, ndata, directives, ndirs, cbfunc, cbdata
        add(module, Pmix.MODULE_LOG, (job, words) -> job.log(reply(words, 5)));
        // op, name, procs, nprocs, directives, ndirs, cbfunc, cbdata
        add(
                module,
                Pmix.MODULE_GROUP,
                (job, words) -> (int) words[0] == Pmix.PMIX_GROUP_CONSTRUCT
                        ? job.constructGroup(
                                Native.string(words[1]),
                                words[2],
                                words[3],
                                InfoList.findBytes(words[4], words[5], Pmix.PMIX_GROUP_ENDPT_DATA),
                                reply(words, 6))
                        : job.destructGroup());
        return module.address();
    }

    /** A pmix_dmodex_response_fn_t, whose cbdata is the rank. */
    static long onCommit() {
        // status, data, size, cbdata
        return stub((job, words) -> job.committed((int) words[0], (int) words[3], Native.bytes(words[1], words[2])))
                .address();
    }

    private static Reply reply(long[] words, int index) {
        return new Reply(words[index], words[index + 1]);
    }

    private static void add(MemorySegment module, long offset, ToIntBiFunction<Namespace, long[]> function) {
        module.set(ADDRESS, offset, stub(function));
    }

    private static MemorySegment stub(ToIntBiFunction<Namespace, long[]> function) {
        try {
            MethodHandle dispatch = MethodHandles.lookup()
                    .findStatic(
                            Upcalls.class,
                            "dispatch",
                            FORM.toMethodType().insertParameterTypes(0, ToIntBiFunction.class));
            return Linker.nativeLinker().upcallStub(dispatch.bindTo(function), FORM, Arena.global());
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /** An exception that left an upcall would end the JVM. */
    @SuppressWarnings("UnusedMethod") // Found by its name above.
    private static int dispatch(
            ToIntBiFunction<Namespace, long[]> function,
            long a,
            long b,
            long c,
            long d,
            long e,
            long f,
            long g,
            long h) {
        Namespace namespace = current;
        try {
            return namespace == null
                    ? Pmix.PMIX_ERR_NOT_FOUND
                    : function.applyAsInt(namespace, new long[] {a, b, c, d, e, f, g, h});
        } catch (RuntimeException fault) {
            Log.warn("a PMIx request failed", fault);
            return Pmix.PMIX_ERROR;
        }
    }
}
