// The MPI functions that the library stands in front of, and where each has its arguments.
//
// On x86-64 every argument of these functions takes one word, whether it is an int, a pointer or a handle of any ABI.
// So one entry point serves all ABIs, and can pass a call on without understanding it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "channel.h"

typedef uintptr_t word;

enum { MAX_ARGUMENTS = 12 };

enum action {
    ACTION_INIT,
    ACTION_FINALIZE,
    ACTION_SESSION_INIT,
    ACTION_SESSION_FINALIZE,
    ACTION_PROCESS_SET,
    ACTION_COLLECTIVE, // One that CommJob has too.
    ACTION_DERIVE,     // A collective that makes a communicator.
    ACTION_SET_NAME,
    ACTION_MESSAGE,
    ACTION_WAIT_ALL,
    ACTION_WAIT_ANY,
    ACTION_OTHER, // It may wait, and the library cannot tell for whom.
};

// Positions count from 1, and 0 means that the function has no such argument.
struct buffer_positions {
    uint8_t address;
    uint8_t count; // Or the array of counts.
    uint8_t type;
    uint8_t displacements;
};

struct function {
    const char *symbol; // Its profiling name, such as "PMPI_Bcast_c". The ordinary name starts at the second letter.
    const char *name;   // For users, such as "MPI_Bcast".
    enum action action;
    uint8_t arguments;
    bool large_counts;
    bool persistent;
    uint8_t kind; // One of CODES_KIND_.
    struct buffer_positions send, receive;
    uint8_t op, root, destination, source, tag, comm;
    uint8_t result;   // The request or communicator that it makes.
    uint8_t requests; // Those that it waits for. If they are not its first argument, that is their number.
};

// clang-format off
#define COUNTED(X, name, ...) \
    X(name, name, __VA_ARGS__) \
    X(name##_c, name, __VA_ARGS__, .large_counts = true)

#define COLLECTIVE(X, name, nonblocking, count, code, ...) \
    COUNTED(X, name, count, ACTION_COLLECTIVE, .kind = CODES_KIND_##code, .comm = (count), __VA_ARGS__) \
    COUNTED(X, nonblocking, (count) + 1, ACTION_COLLECTIVE, .kind = CODES_KIND_##code, .comm = (count), \
            .result = (count) + 1, __VA_ARGS__)

#define SEND(X, name, nonblocking) \
    COUNTED(X, name, 6, ACTION_MESSAGE, .send = {1, 2, 3}, .destination = 4, .tag = 5, .comm = 6) \
    COUNTED(X, nonblocking, 7, ACTION_MESSAGE, .send = {1, 2, 3}, .destination = 4, .tag = 5, .comm = 6, .result = 7) \
    COUNTED(X, name##_init, 7, ACTION_MESSAGE, .send = {1, 2, 3}, .destination = 4, .tag = 5, .comm = 6, .result = 7, \
            .persistent = true)

#define PLAIN(X, name, ...) X(name, name, __VA_ARGS__)
#define DERIVE(X, name, count) PLAIN(X, name, count, ACTION_DERIVE, .comm = 1, .result = (count))

// X gets the symbol without "MPI_", the name for users, the number of arguments, the action, and the positions.
#define FOR_EACH_FUNCTION(X) \
    PLAIN(X, Init, 2, ACTION_INIT) \
    PLAIN(X, Init_thread, 4, ACTION_INIT) \
    PLAIN(X, Finalize, 0, ACTION_FINALIZE) \
    PLAIN(X, Session_init, 3, ACTION_SESSION_INIT, .result = 3) \
    PLAIN(X, Session_finalize, 1, ACTION_SESSION_FINALIZE) \
    PLAIN(X, Group_from_session_pset, 3, ACTION_PROCESS_SET) \
    \
    PLAIN(X, Barrier, 1, ACTION_COLLECTIVE, .kind = CODES_KIND_BARRIER, .comm = 1) \
    PLAIN(X, Ibarrier, 2, ACTION_COLLECTIVE, .kind = CODES_KIND_BARRIER, .comm = 1, .result = 2) \
    COLLECTIVE(X, Bcast, Ibcast, 5, BROADCAST, .send = {1, 2, 3}, .receive = {1, 2, 3}, .root = 4) \
    COLLECTIVE(X, Reduce, Ireduce, 7, REDUCE, .send = {1, 3, 4}, .receive = {2, 3, 4}, .op = 5, .root = 6) \
    COLLECTIVE(X, Allreduce, Iallreduce, 6, ALLREDUCE, .send = {1, 3, 4}, .receive = {2, 3, 4}, .op = 5) \
    COLLECTIVE(X, Scan, Iscan, 6, SCAN, .send = {1, 3, 4}, .receive = {2, 3, 4}, .op = 5) \
    COLLECTIVE(X, Exscan, Iexscan, 6, EXSCAN, .send = {1, 3, 4}, .receive = {2, 3, 4}, .op = 5) \
    COLLECTIVE(X, Reduce_scatter_block, Ireduce_scatter_block, 6, REDUCESCATTER, .send = {1, 3, 4}, \
               .receive = {2, 3, 4}, .op = 5) \
    COLLECTIVE(X, Reduce_scatter, Ireduce_scatter, 6, REDUCESCATTERV, .send = {1, 3, 4}, .receive = {2, 3, 4}, .op = 5) \
    COLLECTIVE(X, Gather, Igather, 8, GATHER, .send = {1, 2, 3}, .receive = {4, 5, 6}, .root = 7) \
    COLLECTIVE(X, Gatherv, Igatherv, 9, GATHERV, .send = {1, 2, 3}, .receive = {4, 5, 7, 6}, .root = 8) \
    COLLECTIVE(X, Scatter, Iscatter, 8, SCATTER, .send = {1, 2, 3}, .receive = {4, 5, 6}, .root = 7) \
    COLLECTIVE(X, Scatterv, Iscatterv, 9, SCATTERV, .send = {1, 2, 4, 3}, .receive = {5, 6, 7}, .root = 8) \
    COLLECTIVE(X, Allgather, Iallgather, 7, ALLGATHER, .send = {1, 2, 3}, .receive = {4, 5, 6}) \
    COLLECTIVE(X, Allgatherv, Iallgatherv, 8, ALLGATHERV, .send = {1, 2, 3}, .receive = {4, 5, 7, 6}) \
    COLLECTIVE(X, Alltoall, Ialltoall, 7, ALLTOALL, .send = {1, 2, 3}, .receive = {4, 5, 6}) \
    COLLECTIVE(X, Alltoallv, Ialltoallv, 9, ALLTOALLV, .send = {1, 2, 4, 3}, .receive = {5, 6, 8, 7}) \
    \
    DERIVE(X, Comm_dup, 2) \
    DERIVE(X, Comm_dup_with_info, 3) \
    DERIVE(X, Comm_create, 3) \
    DERIVE(X, Comm_split, 4) \
    DERIVE(X, Comm_split_type, 5) \
    DERIVE(X, Cart_create, 6) \
    DERIVE(X, Cart_sub, 3) \
    DERIVE(X, Graph_create, 6) \
    DERIVE(X, Dist_graph_create, 9) \
    DERIVE(X, Dist_graph_create_adjacent, 10) \
    PLAIN(X, Comm_set_name, 2, ACTION_SET_NAME, .comm = 1) \
    \
    SEND(X, Send, Isend) \
    SEND(X, Ssend, Issend) \
    SEND(X, Rsend, Irsend) \
    COUNTED(X, Recv, 7, ACTION_MESSAGE, .receive = {1, 2, 3}, .source = 4, .tag = 5, .comm = 6) \
    COUNTED(X, Irecv, 7, ACTION_MESSAGE, .receive = {1, 2, 3}, .source = 4, .tag = 5, .comm = 6, .result = 7) \
    COUNTED(X, Recv_init, 7, ACTION_MESSAGE, .receive = {1, 2, 3}, .source = 4, .tag = 5, .comm = 6, .result = 7, \
            .persistent = true) \
    COUNTED(X, Sendrecv, 12, ACTION_MESSAGE, .send = {1, 2, 3}, .destination = 4, .receive = {6, 7, 8}, .source = 9, \
            .tag = 10, .comm = 11) \
    COUNTED(X, Sendrecv_replace, 9, ACTION_MESSAGE, .receive = {1, 2, 3}, .destination = 4, .source = 6, .tag = 7, \
            .comm = 8) \
    PLAIN(X, Probe, 4, ACTION_MESSAGE, .source = 1, .tag = 2, .comm = 3) \
    PLAIN(X, Mprobe, 5, ACTION_MESSAGE, .source = 1, .tag = 2, .comm = 3) \
    \
    PLAIN(X, Wait, 2, ACTION_WAIT_ALL, .requests = 1) \
    PLAIN(X, Waitall, 3, ACTION_WAIT_ALL, .requests = 2) \
    PLAIN(X, Waitany, 4, ACTION_WAIT_ANY, .requests = 2) \
    PLAIN(X, Waitsome, 5, ACTION_WAIT_ANY, .requests = 2) \
    \
    PLAIN(X, Alltoallw, 9, ACTION_OTHER, .comm = 9) \
    PLAIN(X, Neighbor_allgather, 7, ACTION_OTHER, .comm = 7) \
    PLAIN(X, Neighbor_allgatherv, 8, ACTION_OTHER, .comm = 8) \
    PLAIN(X, Neighbor_alltoall, 7, ACTION_OTHER, .comm = 7) \
    PLAIN(X, Neighbor_alltoallv, 9, ACTION_OTHER, .comm = 9) \
    PLAIN(X, Neighbor_alltoallw, 9, ACTION_OTHER, .comm = 9) \
    PLAIN(X, Comm_create_group, 4, ACTION_OTHER, .comm = 1) \
    PLAIN(X, Comm_create_from_group, 5, ACTION_OTHER) \
    PLAIN(X, Intercomm_create, 6, ACTION_OTHER) \
    PLAIN(X, Intercomm_merge, 3, ACTION_OTHER) \
    PLAIN(X, File_open, 5, ACTION_OTHER, .comm = 1) \
    PLAIN(X, Win_create, 6, ACTION_OTHER, .comm = 5) \
    PLAIN(X, Win_allocate, 6, ACTION_OTHER, .comm = 4) \
    PLAIN(X, Win_allocate_shared, 6, ACTION_OTHER, .comm = 4) \
    PLAIN(X, Win_fence, 2, ACTION_OTHER) \
    PLAIN(X, Win_wait, 1, ACTION_OTHER) \
    PLAIN(X, Win_free, 1, ACTION_OTHER)

#define FUNCTION_ID(symbol, ...) FUNCTION_##symbol,
enum function_id { FOR_EACH_FUNCTION(FUNCTION_ID) FUNCTION_COUNT };
// clang-format on

// A function with large counts comes right after its ordinary form.
extern const struct function FUNCTIONS[FUNCTION_COUNT];

// One call by the program.
struct invocation {
    const struct function *function;
    bool profiling_name;               // Whether it called PMPI_ rather than MPI_.
    word arguments[1 + MAX_ARGUMENTS]; // By position.
};

static inline int function_number(const struct invocation *call) {
    return (int)(call->function - FUNCTIONS);
}

// The upper half of an int's word is undefined.
static inline int int_at(const struct invocation *call, int position) {
    return (int)call->arguments[position];
}

static inline void *pointer_at(const struct invocation *call, int position) {
    return (void *)call->arguments[position]; // NOLINT(performance-no-int-to-ptr)
}

static inline int64_t count_at(const struct invocation *call, int position) {
    return call->function->large_counts ? (int64_t)call->arguments[position] : int_at(call, position);
}

// From an array of counts or displacements.
static inline int64_t element_at(const struct invocation *call, int position, int index) {
    const void *array = pointer_at(call, position);
    return call->function->large_counts ? ((const int64_t *)array)[index] : ((const int *)array)[index];
}
