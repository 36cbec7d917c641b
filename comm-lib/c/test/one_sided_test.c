#include <stdlib.h>
#include <string.h>

#include "check.h"

// Each rank exposes a region, and attaches to the next rank's.
struct ring {
    int32_t *own;
    int64_t handle;
    commjob_remote next;
};

static struct ring join_ring(struct fixture f) {
    struct ring ring;
    void *memory = NULL;
    int64_t handles[RANKS];
    OK(commjob_alloc(f.session, LARGE * sizeof(int32_t), &memory));
    ring.own = memory;
    OK(commjob_expose(f.comm, memory, LARGE, COMMJOB_INT32, &ring.handle));
    OK(commjob_allgather(f.comm, &ring.handle, handles, 1, COMMJOB_INT64, NULL));
    OK(commjob_attach(f.comm, handles[(f.rank + 1) % RANKS], &ring.next));
    CHECK(ring.next.owner == (f.rank + 1) % RANKS && ring.next.type == COMMJOB_INT32 && ring.next.count == LARGE);
    return ring;
}

static void put_flush_get(struct fixture f) {
    struct ring ring = join_ring(f);
    int32_t *data = series(LARGE, f.rank, 1);
    int32_t few[3];
    commjob_request request;
    OK(commjob_put(ring.next, data, LARGE - 1, COMMJOB_INT32, 1, &request));
    OK(commjob_flush(ring.next, NULL));
    OK(commjob_test(request, NULL));
    OK(commjob_request_free(request));
    OK(commjob_get(ring.next, few, 3, COMMJOB_INT32, 5, NULL));
    CHECK(is_series(few, 3, f.rank + 4, 1));
    OK(commjob_detach(ring.next));
    OK(commjob_barrier(f.comm, NULL));
    CHECK(ring.own[0] == 0 && is_series(ring.own + 1, LARGE - 1, (f.rank + RANKS - 1) % RANKS, 1));
    OK(commjob_free(ring.own));
    free(data);
}

static void batches_with_a_notification(struct fixture f) {
    struct ring ring = join_ring(f);
    const commjob_piece pieces[] = {{0, 10, 1}, {2, 20, 2}};
    int32_t back[] = {-1, -1, -1, -1};
    OK(commjob_put_batch(ring.next, (int32_t[]){1, 2, 3, 4}, 4, COMMJOB_INT32, (commjob_batch){pieces, 2, 1, 9}, NULL));
    OK(commjob_receive(f.comm, NULL, 0, COMMJOB_INT8, COMMJOB_ANY_SOURCE, 9, NULL, NULL));
    CHECK(ring.own[10] == 1 && ring.own[11] == 0 && is_series(ring.own + 20, 2, 3, 1));
    OK(commjob_get_batch(ring.next, back, 4, COMMJOB_INT32, (commjob_batch){pieces, 2, 0, 0}, NULL));
    CHECK(memcmp(back, (int32_t[]){1, -1, 3, 4}, sizeof back) == 0);
    OK(commjob_barrier(f.comm, NULL));
    OK(commjob_free(ring.own));
}

static void a_bad_transfer_writes_nothing(struct fixture f) {
    struct ring ring = join_ring(f);
    int32_t two[] = {1, 2};
    FAILS(commjob_expose(f.comm, two, 2, COMMJOB_INT32, &(int64_t){0}), COMMJOB_INVALID_ARGUMENT, "arena");
    FAILS(commjob_put(ring.next, two, 2, COMMJOB_INT32, LARGE - 1, NULL), COMMJOB_INVALID_ARGUMENT, "");
    OK(commjob_barrier(f.comm, NULL));
    OK(commjob_revoke(f.comm, ring.handle, NULL));
    OK(commjob_barrier(f.comm, NULL));
    FAILS(commjob_put(ring.next, two, 2, COMMJOB_INT32, 0, NULL), COMMJOB_CLOSED, "revoked");
    OK(commjob_barrier(f.comm, NULL));
    CHECK(is_series(ring.own, LARGE, 0, 0));
    OK(commjob_free(ring.own));
}

const struct test ONE_SIDED_TESTS[] = {
    TEST(put_flush_get), TEST(batches_with_a_notification), TEST(a_bad_transfer_writes_nothing), {0}};
