// What differs between the three ABIs: Open MPI's, MPICH's, and the standard one of MPI 5. Also the functions of the
// image's MPI that the library calls for itself.
#pragma once

#include "functions.h"

enum abi_family { ABI_OPEN_MPI, ABI_MPICH, ABI_STANDARD };

// A predefined handle in each ABI. Open MPI's is the address of a variable.
struct predefined {
    const char *open_mpi;
    uint32_t mpich;
    uint32_t standard;
};

// All ABIs agree on these.
enum { ABI_SUCCESS = 0, ABI_ERROR_COUNT = 2, ABI_UNDEFINED = -32766 };

struct abi {
    bool known;
    enum abi_family family;
    word comm_world, comm_null, datatype_null, byte, request_null, in_place, status_ignore;
    int any_source, proc_null, root, error_other;
    int combiner_named, combiner_dup, combiner_contiguous;
};

// A handle is passed as a word, and returned into a word that was 0.
struct pmpi {
    int (*Comm_rank)(word comm, int *rank);
    int (*Comm_size)(word comm, int *size);
    int (*Comm_remote_size)(word comm, int *size);
    int (*Comm_test_inter)(word comm, int *inter);
    int (*Comm_group)(word comm, word *group);
    int (*Comm_remote_group)(word comm, word *group);
    int (*Comm_get_name)(word comm, char *name, int *length);
    int (*Comm_create_keyval)(void *copy, int (*delete)(word, int, void *, void *), int *keyval, void *state);
    int (*Comm_set_attr)(word comm, int keyval, void *value);
    int (*Comm_get_attr)(word comm, int keyval, void *value, int *found);
    int (*Comm_call_errhandler)(word comm, int error);
    int (*Group_rank)(word group, int *rank);
    int (*Group_size)(word group, int *size);
    int (*Group_translate_ranks)(word group, int count, const int *ranks, word other, int *translated);
    int (*Group_incl)(word group, int count, const int *ranks, void *subgroup);
    int (*Group_free)(word *group);
    int (*Type_size_x)(word type, int64_t *size);
    int (*Type_get_extent_x)(word type, int64_t *lower_bound, int64_t *extent);
    int (*Type_get_envelope)(word type, int *integers, int *addresses, int *types, int *combiner);
    int (*Type_get_contents)(word type, int integers, int addresses, int types, void *, void *, word *);
    int (*Type_free)(word *type);
    int (*Pack)(const void *input, int count, word type, void *packed, int bytes, int *position, word comm);
    int (*Unpack)(const void *packed, int bytes, int *position, void *output, int count, word type, word comm);
    int (*Iallgather)(const void *, int, word, void *, int, word, word comm, word *request);
    int (*Wait)(word *request, word status);
    int (*Iprobe)(int source, int tag, word comm, int *found, word status);

    // These are NULL before MPI 4.
    int (*Group_from_session_pset)(word session, const char *name, word *group);
    int (*Type_get_envelope_c)(word type, int64_t *, int64_t *, int64_t *, int64_t *, int *combiner);
    int (*Type_get_contents_c)(word type, int64_t, int64_t, int64_t, int64_t, void *, void *, void *, word *);
};

extern struct abi abi;
extern struct pmpi pmpi;

// Fills both in, once. Returns whether the process has an MPI of a known ABI; MPI need not be initialized.
bool abi_detect(void);

// Returns 0 if this MPI lacks it.
word abi_resolve(struct predefined handle);

// Whether this is the handle that the MPI gives for a request that was complete from the start.
bool abi_request_is_empty(word request);

// MPICH's handles are ints.
static inline word handle_at(const struct invocation *call, int position) {
    return abi.family == ABI_MPICH ? (uint32_t)call->arguments[position] : call->arguments[position];
}

static inline word handle_in(const void *array, int index) {
    return abi.family == ABI_MPICH ? ((const uint32_t *)array)[index] : ((const word *)array)[index];
}
