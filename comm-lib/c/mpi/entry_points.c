// The library's exported symbols. It is preloaded, so the program calls these in place of its MPI's.
//
// Each function is defined under both of its names, because Fortran bindings call PMPI_ directly.
#include <stdarg.h>

#include "calls.h"
#include "forward.h"
#include "lifecycle.h"
#include "process_sets.h"

// Set during a call, so that the calls which the MPI or another tool makes inside it are only passed on.
static _Thread_local bool in_call __attribute__((tls_model("initial-exec")));

static int dispatch(const struct invocation *call) {
    switch (call->function->action) {
    case ACTION_INIT:
    case ACTION_SESSION_INIT:
        return lifecycle_initialize(call);
    case ACTION_FINALIZE:
    case ACTION_SESSION_FINALIZE:
        return lifecycle_finalize(call);
    case ACTION_PROCESS_SET:
        return process_sets_make_group(call);
    default:
        return lifecycle_active ? calls_run(call) : forward(call);
    }
}

__attribute__((noinline)) static int enter(enum function_id id, bool profiling_name, word first, va_list others) {
    struct invocation call = {.function = &FUNCTIONS[id], .profiling_name = profiling_name, .arguments = {0, first}};
    for (int position = 2; position <= call.function->arguments; position++) {
        call.arguments[position] = va_arg(others, word);
    }
    if (in_call) {
        return forward(&call);
    }
    in_call = true;
    int result = dispatch(&call);
    in_call = false;
    return result;
}

#define ENTRY_POINT(symbol, id, profiling_name)                                                                        \
    int symbol(word first, ...) {                                                                                      \
        va_list others;                                                                                                \
        va_start(others, first);                                                                                       \
        int result = enter(id, profiling_name, first, others);                                                         \
        va_end(others);                                                                                                \
        return result;                                                                                                 \
    }

#define ENTRY_POINTS(name, ...)                                                                                        \
    ENTRY_POINT(MPI_##name, FUNCTION_##name, false)                                                                    \
    ENTRY_POINT(PMPI_##name, FUNCTION_##name, true)

#pragma GCC visibility push(default)
// NOLINTBEGIN(misc-use-internal-linkage,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

FOR_EACH_FUNCTION(ENTRY_POINTS)

// AddressSanitizer refuses to run behind a preloaded library, which might replace malloc(). This one does not.
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

// NOLINTEND(misc-use-internal-linkage,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#pragma GCC visibility pop
