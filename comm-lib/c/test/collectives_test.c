#include <stdlib.h>
#include <string.h>

#include "check.h"

static void await(commjob_request *request) {
    if (request != NULL) {
        OK(commjob_wait(*request, COMMJOB_FOREVER, NULL));
        OK(commjob_request_free(*request));
    }
}

#define DO(function, ...) (OK(function(f.comm, __VA_ARGS__, request)), await(request))

// Element i of rank r's input is 10 r + i.
static void reductions(struct fixture f, const int32_t *in, int32_t *out, int32_t n, commjob_request *request) {
    DO(commjob_allreduce, in, out, n, COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, n, 30, 3));
    DO(commjob_allreduce, out, out, n, COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, n, 90, 9));
    DO(commjob_reduce, in, f.rank == 1 ? out : NULL, n, COMMJOB_INT32, COMMJOB_MAX, 1);
    CHECK(f.rank != 1 || is_series(out, n, 20, 1));
    DO(commjob_scan, in, out, n, COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, n, 5 * f.rank * (f.rank + 1), f.rank + 1));
    DO(commjob_exclusive_scan, in, out, n, COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, n, 5 * f.rank * (f.rank - 1), f.rank == 0 ? 1 : f.rank));
    DO(commjob_reduce_scatter, in, out, n, COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, n, 30 + 3 * f.rank * n, 3));
}

static bool holds_each_ranks_block(const int32_t *out, int32_t n, int32_t start) {
    return is_series(out, n, start, 1) && is_series(out + n, n, 10 + start, 1) &&
           is_series(out + n + n, n, 20 + start, 1);
}

static void moves(struct fixture f, int32_t *in, int32_t *out, int32_t n, commjob_request *request) {
    DO(commjob_gather, in, f.rank == 2 ? out : NULL, n, COMMJOB_INT32, 2);
    CHECK(f.rank != 2 || holds_each_ranks_block(out, n, 0));
    DO(commjob_alltoall, in, out, n, COMMJOB_INT32);
    CHECK(holds_each_ranks_block(out, n, f.rank * n));
    DO(commjob_scatter, f.rank == 1 ? in : NULL, out, n, COMMJOB_INT32, 1);
    CHECK(is_series(out, n, 10 + f.rank * n, 1));
    DO(commjob_allgather, in, out, n, COMMJOB_INT32);
    CHECK(holds_each_ranks_block(out, n, 0));
    DO(commjob_broadcast, in, n, COMMJOB_INT32, 2);
    CHECK(is_series(in, n, 20, 1));
}

static void equal_blocks_in(struct fixture f, int32_t *memory, int32_t n, commjob_request *request) {
    for (int32_t i = 0; i < RANKS * n; i++) {
        memory[i] = 10 * f.rank + i;
    }
    reductions(f, memory, memory + (size_t)RANKS * n, n, request);
    moves(f, memory, memory + (size_t)RANKS * n, n, request);
}

static void equal_blocks(struct fixture f) {
    int32_t *ordinary = series((int64_t)2 * RANKS * LARGE, 0, 0);
    void *arena = NULL;
    OK(commjob_alloc(f.session, sizeof(int32_t) * 2 * RANKS * LARGE, &arena));
    const int32_t counts[] = {0, 1, 16384, 16385, LARGE};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        equal_blocks_in(f, ordinary, counts[i], NULL);
        equal_blocks_in(f, ordinary, counts[i], &(commjob_request){0});
        equal_blocks_in(f, arena, counts[i], NULL);
    }
    OK(commjob_free(arena));
    free(ordinary);
}

static void listed_blocks(struct fixture f) {
    commjob_request *request = NULL;
    const int64_t counts[] = {2, 0, 3};
    const commjob_blocks spread = {counts, (int64_t[]){5, 0, 1}};
    const int32_t whole[] = {-1, 3, 4, 5, -1, 1, 2};
    const int32_t *own = whole + spread.offsets[f.rank];
    int32_t out[9];

    memset(out, 0xff, sizeof out);
    DO(commjob_allgatherv, own, counts[f.rank], out, spread, COMMJOB_INT32);
    CHECK(memcmp(out, whole, sizeof whole) == 0);
    DO(commjob_gatherv, own, counts[f.rank], out, (commjob_blocks){f.rank == 1 ? counts : NULL, NULL}, COMMJOB_INT32,
       1);
    CHECK(f.rank != 1 || is_series(out, 5, 1, 1));
    DO(commjob_scatterv, whole, spread, out, counts[f.rank], COMMJOB_INT32, 0);
    CHECK(is_series(out, counts[f.rank], *own, 1));
    DO(commjob_reduce_scatterv, whole, spread, out, counts[f.rank], COMMJOB_INT32, COMMJOB_SUM);
    CHECK(is_series(out, counts[f.rank], 3 * *own, 3));
    const int64_t mine = counts[f.rank];
    DO(commjob_alltoallv, whole, spread, out, (commjob_blocks){(int64_t[]){mine, mine, mine}, NULL}, COMMJOB_INT32);
    CHECK(is_series(out, mine, *own, 1) && is_series(out + 2 * mine, mine, *own, 1));
}

static void refused_calls_have_no_effect(struct fixture f) {
    const int invalid = COMMJOB_INVALID_ARGUMENT;
    int32_t x[4] = {1};
    void *arena = NULL;
    OK(commjob_alloc(f.session, 8, &arena));
    FAILS(commjob_allreduce(f.comm, NULL, x, 1, COMMJOB_INT32, COMMJOB_SUM, NULL), invalid, "NULL");
    FAILS(commjob_allreduce(f.comm, x, x, -1, COMMJOB_INT32, COMMJOB_SUM, NULL), invalid, "-1 elements");
    FAILS(commjob_allgather(f.comm, x, x, INT64_MAX / 8, COMMJOB_INT32, NULL), invalid, "cannot have");
    FAILS(commjob_allreduce(f.comm, x, x, 1, COMMJOB_INT32, COMMJOB_AVG, NULL), invalid, "avg");
    FAILS(commjob_allreduce(f.comm, x, x + 1, 2, COMMJOB_INT32, COMMJOB_SUM, NULL), invalid, "overlap");
    FAILS(commjob_allreduce(f.comm, arena, arena, 3, COMMJOB_INT32, COMMJOB_SUM, NULL), invalid, "outside");
    FAILS(commjob_broadcast(f.comm, x, 1, COMMJOB_INT32, RANKS, NULL), invalid, "out of range");
    FAILS(commjob_allgatherv(f.comm, x, 0, x, (commjob_blocks){0}, COMMJOB_INT32, NULL), invalid, "counts");
    // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange)
    FAILS(commjob_broadcast(f.comm, x, 1, (commjob_type)256, 0, NULL), invalid, "no element type 256");
    FAILS(commjob_scan(f.comm, x, x, 1, COMMJOB_INT32, (commjob_op)256, NULL), invalid, "no reduction 256");
    // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
    OK(commjob_free(arena));
    OK(commjob_allreduce(f.comm, x, x, 1, COMMJOB_INT32, COMMJOB_SUM, NULL));
    CHECK(x[0] == RANKS);
}

static void a_mismatch_fails_the_communicator(struct fixture f) {
    int32_t x[RANKS] = {0};
    FAILS(commjob_allreduce(f.comm, x, x, f.rank + 1, COMMJOB_INT32, COMMJOB_SUM, NULL), COMMJOB_MISMATCH, "allreduce");
    FAILS(commjob_barrier(f.comm, NULL), COMMJOB_MISMATCH, "allreduce");
}

static void a_missing_rank_is_a_timeout(struct fixture f) {
    OK(commjob_comm_set_timeout(f.comm, 200));
    if (f.rank == 0) {
        FAILS(commjob_barrier(f.comm, NULL), COMMJOB_TIMEOUT, "barrier");
    }
}

const struct test COLLECTIVE_TESTS[] = {TEST(equal_blocks),
                                        TEST(listed_blocks),
                                        TEST(refused_calls_have_no_effect),
                                        TEST(a_mismatch_fails_the_communicator),
                                        TEST(a_missing_rank_is_a_timeout),
                                        {0}};
