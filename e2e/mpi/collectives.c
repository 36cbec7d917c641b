// Makes every collective twice on the same data: in its blocking form, which CommJob may take, and in its nonblocking
// form, which the image's MPI always runs. All memory must be equal afterwards, also where nothing may be written.
//
//   collectives taken      only calls that the sidecar can do, so both forms move the same bytes
//   collectives passed-on  only calls that it cannot do
#include <complex.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not see through the macro.

enum { MAX_RANKS = 8, LARGE = 70000, MESSAGE_BYTES = 8 << 20, THREADS = 2 };

// One rank's memory for one form of a call.
struct memory {
    int *in;
    int *out;
};

struct trial {
    MPI_Comm comm;
    int rank, size;
    size_t ints;
    struct memory blocking, nonblocking;
};

static int world_rank;
static _Atomic int checks;

static void require(bool holds, const char *what, int line) {
    if (!holds) {
        (void)fprintf(stderr, "rank %d: %s is wrong in line %d\n", world_rank, what, line);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    checks++;
}

static struct trial begin(MPI_Comm comm, int count) {
    struct trial t = {.comm = comm};
    MPI_Comm_rank(comm, &t.rank);
    MPI_Comm_size(comm, &t.size);
    t.ints = (size_t)(count + MAX_RANKS + 4) * (size_t)t.size * 4;
    int *all = calloc(4 * t.ints, sizeof(int));
    t.blocking = (struct memory){all, all + t.ints};
    t.nonblocking = (struct memory){all + 2 * t.ints, all + 3 * t.ints};
    return t;
}

static void fill(const struct trial *t) {
    for (size_t i = 0; i < 2 * t->ints; i++) {
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the communicator's size to be negative.
        t->blocking.in[i] = t->nonblocking.in[i] = (int)(i * 7919 % 100003) + 1000003 * world_rank;
    }
}

// The arguments may use "in" and "out".
#define COMPARE_FILLED(t, Blocking, Nonblocking, ...)                                                                  \
    do {                                                                                                               \
        int *in = (t).blocking.in;                                                                                     \
        int *out = (t).blocking.out;                                                                                   \
        MPI_##Blocking(__VA_ARGS__, (t).comm);                                                                         \
        in = (t).nonblocking.in;                                                                                       \
        out = (t).nonblocking.out;                                                                                     \
        (void)in, (void)out;                                                                                           \
        MPI_Request request = MPI_REQUEST_NULL;                                                                        \
        MPI_##Nonblocking(__VA_ARGS__, (t).comm, &request);                                                            \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                                         \
        require(memcmp((t).blocking.in, (t).nonblocking.in, 2 * (t).ints * sizeof(int)) == 0, #Blocking, __LINE__);    \
    } while (0)

#define COMPARE(t, ...)                                                                                                \
    fill(&(t));                                                                                                        \
    COMPARE_FILLED(t, __VA_ARGS__)

// NOLINTBEGIN(readability-function-cognitive-complexity,readability-function-size): they are lists of calls.
static void check_equal_blocks(MPI_Comm comm, int n) {
    struct trial t = begin(comm, n);
    int root = t.size - 1;
    bool is_root = t.rank == root;
    MPI_Barrier(comm);
    COMPARE(t, Bcast, Ibcast, out, n, MPI_INT, root);
    COMPARE(t, Reduce, Ireduce, in, is_root ? out : NULL, n, MPI_INT, MPI_SUM, root);
    COMPARE(t, Reduce, Ireduce, is_root ? MPI_IN_PLACE : in, out, n, MPI_INT, MPI_MAX, root);
    COMPARE(t, Allreduce, Iallreduce, in, out, n, MPI_INT, MPI_SUM);
    COMPARE(t, Allreduce, Iallreduce, MPI_IN_PLACE, out, n, MPI_INT, MPI_BXOR);
    COMPARE(t, Scan, Iscan, in, out, n, MPI_INT, MPI_SUM);
    COMPARE(t, Scan, Iscan, MPI_IN_PLACE, out, n, MPI_INT, MPI_SUM);
    COMPARE(t, Exscan, Iexscan, in, out, n, MPI_INT, MPI_SUM);
    COMPARE(t, Reduce_scatter_block, Ireduce_scatter_block, in, out, n, MPI_INT, MPI_SUM);
    COMPARE(t, Gather, Igather, in, n, MPI_INT, is_root ? out : NULL, n, is_root ? MPI_INT : MPI_DATATYPE_NULL, root);
    COMPARE(t, Gather, Igather, is_root ? MPI_IN_PLACE : in, n, MPI_INT, out, n, MPI_INT, root);
    COMPARE(t, Scatter, Iscatter, is_root ? in : NULL, n, MPI_INT, out, n, MPI_INT, root);
    COMPARE(t, Scatter, Iscatter, in, n, MPI_INT, is_root ? MPI_IN_PLACE : out, n, MPI_INT, root);
    COMPARE(t, Allgather, Iallgather, in, n, MPI_INT, out, n, MPI_INT);
    COMPARE(t, Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, n, MPI_INT);
    COMPARE(t, Alltoall, Ialltoall, in, n, MPI_INT, out, n, MPI_INT);
    COMPARE(t, Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, n, MPI_INT);

    // In place, only the rank's own block of the result is defined.
    fill(&t);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Reduce_scatter_block(MPI_IN_PLACE, t.blocking.out, n, MPI_INT, MPI_SUM, comm);
    MPI_Ireduce_scatter_block(t.nonblocking.out, t.nonblocking.in, n, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(memcmp(t.blocking.out, t.nonblocking.in, (size_t)n * sizeof(int)) == 0, "Reduce_scatter_block", __LINE__);
    free(t.blocking.in);
}

// Rank 1's block is empty. With gaps, the blocks are also in reverse order, and start before the buffer's address.
static void check_listed_blocks(MPI_Comm comm, int n, bool gaps) {
    struct trial t = begin(comm, n);
    int counts[MAX_RANKS] = {0};
    int starts[MAX_RANKS] = {0};
    int pair_counts[MAX_RANKS] = {0};
    int pair_starts[MAX_RANKS] = {0};
    int shift = gaps ? n + MAX_RANKS + 1 : 0;
    for (int rank = 0; rank < t.size; rank++) {
        counts[rank] = rank == 1 ? 0 : n + rank;
        pair_counts[rank] = n + (rank + t.rank) % 3;
        if (gaps) {
            starts[rank] = pair_starts[rank] = (t.size - 2 - rank) * shift;
        } else if (rank > 0) {
            starts[rank] = starts[rank - 1] + counts[rank - 1];
            pair_starts[rank] = pair_starts[rank - 1] + pair_counts[rank - 1];
        }
    }
    int own = counts[t.rank];
    bool is_root = t.rank == 0;
    COMPARE(t, Gatherv, Igatherv, in, own, MPI_INT, out + shift, is_root ? counts : NULL, starts, MPI_INT, 0);
    COMPARE(t, Gatherv, Igatherv, is_root ? MPI_IN_PLACE : in, own, MPI_INT, out + shift, counts, starts, MPI_INT, 0);
    COMPARE(t, Scatterv, Iscatterv, in + shift, is_root ? counts : NULL, starts, MPI_INT, out, own, MPI_INT, 0);
    COMPARE(t, Scatterv, Iscatterv, in + shift, counts, starts, MPI_INT, is_root ? MPI_IN_PLACE : out, own, MPI_INT, 0);
    COMPARE(t, Allgatherv, Iallgatherv, in, own, MPI_INT, out + shift, counts, starts, MPI_INT);
    COMPARE(t, Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out + shift, counts, starts, MPI_INT);
    COMPARE(t, Alltoallv, Ialltoallv, in + shift, pair_counts, pair_starts, MPI_INT, out + shift, pair_counts,
            pair_starts, MPI_INT);
    COMPARE(t, Alltoallv, Ialltoallv, MPI_IN_PLACE, pair_counts, pair_starts, MPI_INT, out + shift, pair_counts,
            pair_starts, MPI_INT);
    COMPARE(t, Reduce_scatter, Ireduce_scatter, in, out, counts, MPI_INT, MPI_MIN);
    free(t.blocking.in);
}

static MPI_Datatype committed(MPI_Datatype type) {
    MPI_Type_commit(&type);
    return type;
}

// The ranks describe the same ints in different ways, so a choice by datatype would part them.
static void check_mixed_datatypes(MPI_Comm comm, int pairs) {
    enum { PLAIN, CONTIGUOUS, STRIDED, SWAPPED, LAYOUTS };
    struct trial t = begin(comm, 2 * pairs);
    MPI_Datatype types[LAYOUTS] = {MPI_INT};
    MPI_Type_contiguous(2, MPI_INT, &types[CONTIGUOUS]);
    MPI_Type_vector(2, 1, 2, MPI_INT, &types[STRIDED]);
    // As long as its size and without gaps, yet not in order.
    MPI_Type_indexed(2, (int[]){1, 1}, (int[]){1, 0}, MPI_INT, &types[SWAPPED]);
    for (int layout = CONTIGUOUS; layout < LAYOUTS; layout++) {
        MPI_Type_commit(&types[layout]);
    }
    for (int turn = 0; turn < LAYOUTS; turn++) {
        MPI_Datatype send = types[(t.rank + turn) % LAYOUTS];
        MPI_Datatype receive = types[(t.rank + turn + 1) % LAYOUTS];
        int sent = send == MPI_INT ? 2 * pairs : pairs;
        int received = receive == MPI_INT ? 2 * pairs : pairs;
        COMPARE(t, Bcast, Ibcast, out, sent, send, 0);
        COMPARE(t, Gather, Igather, in, sent, send, out, received, receive, 0);
        COMPARE(t, Scatter, Iscatter, in, sent, send, out, received, receive, 0);
        COMPARE(t, Allgather, Iallgather, in, sent, send, out, received, receive);
        COMPARE(t, Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, received, receive);
        COMPARE(t, Alltoall, Ialltoall, in, sent, send, out, received, receive);
    }
    for (int layout = CONTIGUOUS; layout < LAYOUTS; layout++) {
        MPI_Type_free(&types[layout]);
    }

    // A predefined type with padding, and types that hold absolute addresses.
    COMPARE(t, Bcast, Ibcast, out, pairs / 2, MPI_SHORT_INT, 0);
    MPI_Datatype absolute[2];
    for (int form = 0; form < 2; form++) {
        MPI_Aint address = 0;
        MPI_Get_address(form == 0 ? t.blocking.out : t.nonblocking.out, &address);
        MPI_Type_create_hindexed(1, &pairs, &address, MPI_INT, &absolute[form]);
        absolute[form] = committed(absolute[form]);
    }
    COMPARE(t, Bcast, Ibcast, MPI_BOTTOM, 1, absolute[out != t.blocking.out], 0);
    MPI_Type_free(&absolute[0]);
    MPI_Type_free(&absolute[1]);
    free(t.blocking.in);
}

// Small whole numbers of both signs, so that floating-point results are exact in any order.
#define CHECK_REDUCTIONS(t, c_type, mpi_type, ...)                                                                     \
    do {                                                                                                               \
        MPI_Op ops[] = {__VA_ARGS__};                                                                                  \
        for (size_t op = 0; op < sizeof ops / sizeof(MPI_Op); op++) {                                                  \
            fill(&(t));                                                                                                \
            for (int i = 0; i < 3; i++) {                                                                              \
                int value = (i + 1) * ((t).rank % 2 == 0 ? (t).rank + 1 : -1);                                         \
                ((c_type *)(t).blocking.in)[i] = ((c_type *)(t).nonblocking.in)[i] =                                   \
                    (c_type)((mpi_type) == MPI_C_BOOL ? (t).rank < 2 * i : value);                                     \
            }                                                                                                          \
            COMPARE_FILLED(t, Allreduce, Iallreduce, in, out, 3, mpi_type, ops[op]);                                   \
        }                                                                                                              \
    } while (0)

#define ARITHMETIC MPI_SUM, MPI_PROD
#define COMPARISONS MPI_MIN, MPI_MAX
#define BITWISE MPI_BAND, MPI_BOR, MPI_BXOR

static void check_reductions(MPI_Comm comm) {
    struct trial t = begin(comm, 16);
    CHECK_REDUCTIONS(t, float, MPI_FLOAT, ARITHMETIC, COMPARISONS);
    CHECK_REDUCTIONS(t, double, MPI_DOUBLE, ARITHMETIC, COMPARISONS);
    CHECK_REDUCTIONS(t, signed char, MPI_SIGNED_CHAR, MPI_SUM, COMPARISONS, BITWISE);
    CHECK_REDUCTIONS(t, short, MPI_SHORT, ARITHMETIC, COMPARISONS, BITWISE);
    CHECK_REDUCTIONS(t, int, MPI_INT, ARITHMETIC, COMPARISONS, BITWISE);
    CHECK_REDUCTIONS(t, long, MPI_LONG, ARITHMETIC, COMPARISONS, BITWISE);
    CHECK_REDUCTIONS(t, long long, MPI_LONG_LONG, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, int8_t, MPI_INT8_T, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, int16_t, MPI_INT16_T, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, int32_t, MPI_INT32_T, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, int64_t, MPI_INT64_T, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, unsigned char, MPI_UNSIGNED_CHAR, COMPARISONS, BITWISE);
    CHECK_REDUCTIONS(t, unsigned short, MPI_UNSIGNED_SHORT, BITWISE);
    CHECK_REDUCTIONS(t, unsigned, MPI_UNSIGNED, ARITHMETIC, BITWISE);
    CHECK_REDUCTIONS(t, unsigned long, MPI_UNSIGNED_LONG, MPI_SUM);
    CHECK_REDUCTIONS(t, unsigned long long, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    CHECK_REDUCTIONS(t, uint8_t, MPI_UINT8_T, COMPARISONS);
    CHECK_REDUCTIONS(t, uint16_t, MPI_UINT16_T, MPI_BXOR);
    CHECK_REDUCTIONS(t, uint32_t, MPI_UINT32_T, MPI_SUM);
    CHECK_REDUCTIONS(t, uint64_t, MPI_UINT64_T, MPI_SUM);
    CHECK_REDUCTIONS(t, unsigned char, MPI_BYTE, BITWISE);
    CHECK_REDUCTIONS(t, bool, MPI_C_BOOL, MPI_LAND, MPI_LOR, MPI_LXOR);
    CHECK_REDUCTIONS(t, bool, MPI_CXX_BOOL, MPI_LOR);
    CHECK_REDUCTIONS(t, float complex, MPI_C_FLOAT_COMPLEX, MPI_SUM);
    CHECK_REDUCTIONS(t, double complex, MPI_C_DOUBLE_COMPLEX, MPI_SUM);
    CHECK_REDUCTIONS(t, float complex, MPI_CXX_FLOAT_COMPLEX, MPI_SUM);
    CHECK_REDUCTIONS(t, double complex, MPI_CXX_DOUBLE_COMPLEX, MPI_SUM);
#ifndef MPI_ABI_VERSION // There, Fortran's types exist only once a Fortran binding has described them.
    CHECK_REDUCTIONS(t, int, MPI_INTEGER, MPI_SUM, MPI_MIN);
    CHECK_REDUCTIONS(t, int8_t, MPI_INTEGER1, MPI_MIN);
    CHECK_REDUCTIONS(t, int16_t, MPI_INTEGER2, MPI_MIN);
    CHECK_REDUCTIONS(t, int32_t, MPI_INTEGER4, MPI_MIN);
    CHECK_REDUCTIONS(t, int64_t, MPI_INTEGER8, MPI_MIN);
    CHECK_REDUCTIONS(t, float, MPI_REAL, MPI_SUM);
    CHECK_REDUCTIONS(t, float, MPI_REAL4, MPI_SUM);
    CHECK_REDUCTIONS(t, double, MPI_REAL8, MPI_SUM);
    CHECK_REDUCTIONS(t, double, MPI_DOUBLE_PRECISION, MPI_SUM);
    CHECK_REDUCTIONS(t, float complex, MPI_COMPLEX, MPI_SUM);
    CHECK_REDUCTIONS(t, float complex, MPI_COMPLEX8, MPI_SUM);
    CHECK_REDUCTIONS(t, double complex, MPI_COMPLEX16, MPI_SUM);
    CHECK_REDUCTIONS(t, double complex, MPI_DOUBLE_COMPLEX, MPI_SUM);
#endif
    free(t.blocking.in);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the signature.
static void keep_first(void *left, void *right, int *count, MPI_Datatype *type) {
    (void)type;
    memcpy(right, left, (size_t)*count * sizeof(int));
}

static void check_passed_on(MPI_Comm comm) {
    struct trial t = begin(comm, 16);
    MPI_Op first = MPI_OP_NULL;
    MPI_Op_create(keep_first, 0, &first);
    COMPARE(t, Allreduce, Iallreduce, in, out, 16, MPI_INT, first);
    MPI_Op_free(&first);
    COMPARE(t, Allreduce, Iallreduce, in, out, 8, MPI_2INT, MPI_MAXLOC);
    CHECK_REDUCTIONS(t, unsigned, MPI_UNSIGNED, COMPARISONS);
    CHECK_REDUCTIONS(t, int, MPI_INT, MPI_LAND, MPI_LXOR);
    CHECK_REDUCTIONS(t, double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD);

    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(comm, t.rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, comm, 1 - t.rank % 2, 0, &t.comm);
    COMPARE(t, Allreduce, Iallreduce, in, out, 16, MPI_INT, MPI_SUM);
    MPI_Comm_free(&t.comm);
    MPI_Comm_free(&half);
    t.comm = MPI_COMM_SELF;
    COMPARE(t, Allreduce, Iallreduce, in, out, 16, MPI_INT, MPI_SUM);

    // The MPI reports an invalid argument in its own way.
    MPI_Comm_dup(comm, &t.comm);
    MPI_Comm_set_errhandler(t.comm, MPI_ERRORS_RETURN);
    int class = MPI_SUCCESS;
    MPI_Error_class(MPI_Bcast(t.blocking.out, 1, MPI_INT, t.size, t.comm), &class);
    require(class == MPI_ERR_ROOT, "the error of a bad root", __LINE__);
    MPI_Error_class(MPI_Bcast(t.blocking.out, -1, MPI_INT, 0, t.comm), &class);
    require(class == MPI_ERR_COUNT, "the error of a bad count", __LINE__);
    MPI_Comm_free(&t.comm);
    free(t.blocking.in);
}
// NOLINTEND(readability-function-cognitive-complexity,readability-function-size)

// The last rank needs rank 0's message before it can enter the barrier, in which rank 0 is waiting by then.
static void check_progress(MPI_Comm comm, bool buffered) {
    struct trial t = begin(comm, 0);
    int space = MESSAGE_BYTES + MPI_BSEND_OVERHEAD;
    char *message = calloc(1, MESSAGE_BYTES);
    char *buffer = malloc((size_t)space);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Buffer_attach(buffer, space);
    if (t.rank == 0) {
        message[MESSAGE_BYTES - 1] = 1;
        if (buffered) {
            MPI_Bsend(message, MESSAGE_BYTES, MPI_CHAR, t.size - 1, 0, comm);
        } else {
            MPI_Isend(message, MESSAGE_BYTES, MPI_CHAR, t.size - 1, 0, comm, &request);
        }
    } else if (t.rank == t.size - 1) {
        MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, 0, 0, comm, MPI_STATUS_IGNORE);
        require(message[MESSAGE_BYTES - 1] == 1, "the message", __LINE__);
    }
    MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Buffer_detach((void *)&buffer, &space);
    free(buffer);
    free(message);
    free(t.blocking.in);
}

static void *check_in_thread(void *comm) {
    check_equal_blocks(*(MPI_Comm *)comm, 3);
    return NULL;
}

static void check_threads(void) {
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, check_in_thread, (void *)&comms[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&comms[i]);
    }
}

static void check_taken(void) {
    check_equal_blocks(MPI_COMM_WORLD, 0);
    check_equal_blocks(MPI_COMM_WORLD, LARGE);
    check_listed_blocks(MPI_COMM_WORLD, LARGE, false);
    check_mixed_datatypes(MPI_COMM_WORLD, LARGE / 4);
    check_reductions(MPI_COMM_WORLD);
    check_progress(MPI_COMM_WORLD, true);
    check_progress(MPI_COMM_WORLD, false);
    // In reverse order; neighbours, which share a pod; and every other rank, which do not.
    for (int split = 0; split < 3; split++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, (int[]){0, world_rank / 2, world_rank % 2}[split], -world_rank, &comm);
        check_equal_blocks(comm, 5);
        check_listed_blocks(comm, 5, split != 1);
        check_mixed_datatypes(comm, 6);
        MPI_Comm_free(&comm);
    }
    check_threads();
}

int main(int argc, char **argv) {
    int provided = 0;
    int size = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc == 2 && provided == MPI_THREAD_MULTIPLE && size % 2 == 0 && size <= MAX_RANKS, "the start", __LINE__);
    if (strcmp(argv[1], "taken") == 0) {
        check_taken();
    } else {
        check_passed_on(MPI_COMM_WORLD);
    }
    printf("rank %d of %d passed %d checks\n", world_rank, size, checks);
    MPI_Finalize();
    return 0;
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
