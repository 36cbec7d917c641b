#include "forward.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "abi.h"
#include "log.h"
#include "symbols.h"

// The caller removes the arguments, so a function ignores those that it does not have.
typedef int any_function(word, word, word, word, word, word, word, word, word, word, word, word);

// An error class in every ABI, for when the ABI is not known.
enum { ANY_ERROR = 16 };

enum { ARRAYS_PER_CALL = 4 };

struct target {
    _Atomic(any_function *) function;
    atomic_bool missing;
};

static struct target targets[FUNCTION_COUNT][2];

// A call of MPI_X goes to the next MPI_X, which may belong to another profiling tool.
static any_function *target_of(const struct invocation *call) {
    struct target *target = &targets[function_number(call)][call->profiling_name];
    any_function *function = target->function;
    if (function == NULL && !target->missing) {
        function = (any_function *)symbols_find(call->function->symbol + (call->profiling_name ? 0 : 1));
        target->function = function;
        // Without an MPI the search is repeated, since the process may yet load one.
        target->missing = function == NULL && abi.known;
    }
    return function;
}

static int call_target(const struct invocation *call) {
    any_function *target = target_of(call);
    if (target == NULL) {
        log_line("this process has called %s, and has loaded no MPI library that defines it", call->function->name);
        return ANY_ERROR;
    }
    const word *a = call->arguments;
    return target(a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
}

static bool fits_int(int64_t value) {
    return value >= INT_MIN && value <= INT_MAX;
}

static bool has_counts_for_each_rank(const struct function *function, const struct buffer_positions *buffer) {
    return buffer->displacements != 0 ||
           (function->action == ACTION_COLLECTIVE && function->kind == CODES_KIND_REDUCESCATTERV);
}

// How many counts this rank must give for a buffer that has one for each rank.
static int array_length(const struct invocation *call, const struct buffer_positions *buffer) {
    word comm = handle_at(call, call->function->comm);
    int inter = 0;
    int rank = 0;
    int size = 0;
    pmpi.Comm_test_inter(comm, &inter);
    pmpi.Comm_rank(comm, &rank);
    (inter && buffer->displacements != 0 ? pmpi.Comm_remote_size : pmpi.Comm_size)(comm, &size);
    bool unused = call->arguments[buffer->address] == abi.in_place ||
                  (call->function->root != 0 && int_at(call, call->function->root) != (inter ? abi.root : rank));
    return unused ? 0 : size;
}

// A nonblocking call reads its arrays until it completes, which the library does not see. So each content is kept for
// ever, once: a program repeats few of them.
struct kept_array {
    struct kept_array *next;
    int length;
    int values[];
};

static bool same_content(const struct kept_array *a, const struct kept_array *b) {
    for (int i = 0; a->length == b->length && i < a->length; i++) {
        if (a->values[i] != b->values[i]) {
            return false;
        }
    }
    return a->length == b->length;
}

static struct kept_array *keep(struct kept_array *array) {
    enum { BUCKETS = 1024 };
    static _Atomic(struct kept_array *) buckets[BUCKETS];
    unsigned hash = 0;
    for (int i = 0; i < array->length; i++) {
        hash = hash * 31 + (unsigned)array->values[i];
    }
    _Atomic(struct kept_array *) *bucket = &buckets[hash % BUCKETS];
    for (struct kept_array *kept = *bucket; kept != NULL; kept = kept->next) {
        if (same_content(kept, array)) {
            free(array);
            return kept;
        }
    }
    array->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &array->next, array)) {
    }
    return array;
}

struct narrowed {
    struct invocation call;
    struct kept_array *arrays[ARRAYS_PER_CALL];
    int array_count;
};

static bool narrow_array(const struct invocation *call, int position, int length, struct narrowed *narrowed) {
    if (position == 0 || length == 0 || pointer_at(call, position) == NULL) {
        return true;
    }
    struct kept_array *array = malloc(sizeof *array + (size_t)length * sizeof(int));
    if (array == NULL) {
        return false;
    }
    bool fits = true;
    array->length = length;
    for (int i = 0; i < length; i++) {
        fits = fits && fits_int(element_at(call, position, i));
        array->values[i] = (int)element_at(call, position, i);
    }
    if (call->function->result != 0) {
        array = keep(array);
    } else {
        narrowed->arrays[narrowed->array_count++] = array;
    }
    narrowed->call.arguments[position] = (word)array->values;
    return fits;
}

static bool narrow(const struct invocation *call, const struct buffer_positions *buffer, struct narrowed *narrowed) {
    if (!has_counts_for_each_rank(call->function, buffer)) {
        return buffer->count == 0 || fits_int(count_at(call, buffer->count));
    }
    if (!abi.known) {
        return false;
    }
    int length = array_length(call, buffer);
    return narrow_array(call, buffer->count, length, narrowed) &&
           narrow_array(call, buffer->displacements, length, narrowed);
}

// mpi4py calls a function with large counts wherever its name is defined, so also here over an MPI that lacks it.
static int forward_with_int_counts(const struct invocation *call) {
    struct narrowed narrowed = {.call = *call};
    narrowed.call.function--;
    int result = ABI_ERROR_COUNT;
    if (narrow(call, &call->function->send, &narrowed) && narrow(call, &call->function->receive, &narrowed)) {
        result = call_target(&narrowed.call);
    } else if (abi.known) {
        pmpi.Comm_call_errhandler(handle_at(call, call->function->comm), result);
    }
    for (int i = 0; i < narrowed.array_count; i++) {
        free(narrowed.arrays[i]);
    }
    return result;
}

int forward(const struct invocation *call) {
    return call->function->large_counts && target_of(call) == NULL ? forward_with_int_counts(call) : call_target(call);
}
