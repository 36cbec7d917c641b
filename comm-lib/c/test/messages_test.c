#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static void a_ring(struct fixture f) {
    const int before = (f.rank + RANKS - 1) % RANKS;
    int32_t *in = series(LARGE, f.rank, 1);
    int32_t *out = series(LARGE + 1, -1, 0);
    commjob_status status;
    OK(commjob_send_receive(f.comm, in, LARGE, COMMJOB_INT32, (f.rank + 1) % RANKS, 7, out, LARGE + 1, COMMJOB_INT32,
                            COMMJOB_ANY_SOURCE, COMMJOB_ANY_TAG, &status, NULL));
    CHECK(status.source == before && status.tag == 7 && status.type == COMMJOB_INT32 && status.count == LARGE);
    CHECK(is_series(out, LARGE, before, 1) && out[LARGE] == -1);
    free(in);
    free(out);
}

// A copy takes another path where its two ends lie nearly alike within their pages.
static void every_offset_within_a_cache_line_arrives_whole(struct fixture f) {
    enum { PAGE = 4096, LINE = 64, BYTES = 25 * PAGE + 5, ROOM = 28 * PAGE };
    unsigned char *in = aligned_alloc(PAGE, ROOM);
    unsigned char *out = aligned_alloc(PAGE, ROOM);
    CHECK(in != NULL && out != NULL);
    for (int at = 0; at < ROOM; at++) {
        in[at] = (unsigned char)(at % 251);
    }
    for (int offset = 0; offset <= LINE; offset++) {
        memset(out, 255, ROOM);
        OK(commjob_send_receive(f.comm, in + PAGE - offset, BYTES, COMMJOB_UINT8, f.rank, 1, out + PAGE + offset, BYTES,
                                COMMJOB_UINT8, f.rank, 1, NULL, NULL));
        CHECK(memcmp(out + PAGE + offset, in + PAGE - offset, BYTES) == 0);
        CHECK(out[PAGE + offset - 1] == 255 && out[PAGE + offset + BYTES] == 255);
    }
    free(in);
    free(out);
}

static void probes_and_truncation(struct fixture f) {
    commjob_status status;
    char room[4];
    CHECK(commjob_try_probe(f.comm, COMMJOB_ANY_SOURCE, COMMJOB_ANY_TAG, &status) == COMMJOB_PENDING);
    OK(commjob_send(f.comm, "too long", 8, COMMJOB_UINT8, f.rank, 3, NULL));
    OK(commjob_probe(f.comm, f.rank, 3, &status));
    CHECK(status.count == 8 && status.type == COMMJOB_UINT8);
    OK(commjob_try_probe(f.comm, f.rank, 3, NULL));
    FAILS(commjob_receive(f.comm, room, sizeof room, COMMJOB_UINT8, f.rank, 3, NULL, NULL), COMMJOB_TRUNCATED, "8");
}

static void waits_across_sessions(struct fixture f) {
    commjob_session other;
    OK(commjob_open(&other));
    commjob_comm alone = alone_in(other);
    commjob_request requests[2];
    char got[2] = {0};
    int answer = 0;
    OK(commjob_receive(f.comm, got, 1, COMMJOB_INT8, f.rank, 0, NULL, &requests[0]));
    OK(commjob_receive(alone, got + 1, 1, COMMJOB_INT8, 0, 0, NULL, &requests[1]));
    CHECK(commjob_test(requests[0], NULL) == COMMJOB_PENDING);
    CHECK(commjob_wait_any(2, requests, 5, &answer) == COMMJOB_PENDING);
    OK(commjob_send(alone, "x", 1, COMMJOB_INT8, 0, 0, NULL));
    OK(commjob_wait_any(2, requests, COMMJOB_FOREVER, &answer));
    CHECK(answer == 1 && got[1] == 'x');
    CHECK(commjob_wait_all(2, requests, 5) == COMMJOB_PENDING);
    CHECK(commjob_cancel(requests[1], &answer) == COMMJOB_OK && answer == 0);
    CHECK(commjob_cancel(requests[0], &answer) == COMMJOB_OK && answer == 1);
    CHECK(commjob_wait_all(2, requests, COMMJOB_FOREVER) == COMMJOB_CANCELLED);
    OK(commjob_request_free(requests[0]));
    OK(commjob_close(other));
    FAILS(commjob_test(requests[0], NULL), COMMJOB_CLOSED, "request");
    FAILS(commjob_test(requests[1], NULL), COMMJOB_CLOSED, "request");
}

static void a_watched_call_completes_in_the_background(struct fixture f) {
    int32_t *data = series(LARGE, 0, 1);
    commjob_request started;
    commjob_request ended;
    OK(commjob_allreduce(f.comm, data, data, LARGE, COMMJOB_INT32, COMMJOB_SUM, &started));
    OK(commjob_watch(started));
    OK(commjob_wait_watched(f.session, COMMJOB_FOREVER, &ended));
    CHECK(ended.id == started.id && is_series(data, LARGE, 0, RANKS));
    CHECK(commjob_wait_watched(f.session, 1, &ended) == COMMJOB_PENDING);
    OK(commjob_request_free(started));
    free(data);
}

// The address sanitizer reports any access to the freed buffer.
static void an_abandoned_call_gives_no_wrong_result(struct fixture f) {
    commjob_comm other;
    OK(commjob_comm_duplicate(f.comm, &other));
    int32_t *data = series(LARGE, 0, 1);
    if (f.rank == 2) {
        commjob_request request;
        OK(commjob_allreduce(f.comm, data, data, LARGE, COMMJOB_INT32, COMMJOB_SUM, &request));
        OK(commjob_request_free(request));
        free(data);
        OK(commjob_barrier(other, NULL));
    } else {
        OK(commjob_barrier(other, NULL));
        int result = commjob_allreduce(f.comm, data, data, LARGE, COMMJOB_INT32, COMMJOB_SUM, NULL);
        CHECK(result != COMMJOB_OK || is_series(data, LARGE, 0, RANKS));
        free(data);
    }
    OK(commjob_comm_close(other));
}

// More than the rings and the bounce area hold.
static void many_requests_keep_their_order(struct fixture f) {
    enum { MANY = 1500 };
    static commjob_request requests[2 * MANY];
    int32_t *in = series(MANY, 0, 1);
    int32_t *out = series(MANY, -1, 0);
    for (int i = 0; i < MANY; i++) {
        OK(commjob_receive(f.comm, out + i, 1, COMMJOB_INT32, COMMJOB_ANY_SOURCE, 0, NULL, &requests[i]));
    }
    for (int i = 0; i < MANY; i++) {
        OK(commjob_send(f.comm, in + i, 1, COMMJOB_INT32, (f.rank + 1) % RANKS, 0, &requests[MANY + i]));
    }
    OK(commjob_wait_all(2 * MANY, requests, COMMJOB_FOREVER));
    CHECK(is_series(out, MANY, 0, 1));
    for (int i = 0; i < 2 * MANY; i++) {
        OK(commjob_request_free(requests[i]));
    }
    free(in);
    free(out);
}

static void *reduce_repeatedly(void *argument) {
    const commjob_comm *comm = argument;
    for (int32_t step = 0; step < 40; step++) {
        int64_t count = step % 4 == 0 ? 40000 : step;
        int32_t *data = series(count, step, 1);
        commjob_request request;
        OK(commjob_allreduce(*comm, data, data, count, COMMJOB_INT32, COMMJOB_SUM, step % 3 == 0 ? &request : NULL));
        if (step % 3 == 0) {
            OK(commjob_wait(request, COMMJOB_FOREVER, NULL));
            OK(commjob_request_free(request));
        }
        CHECK(is_series(data, count, RANKS * step, RANKS));
        free(data);
    }
    return NULL;
}

static void threads_share_a_session(struct fixture f) {
    enum { THREADS = 4 };
    commjob_comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        OK(commjob_comm_duplicate(f.comm, &comms[i]));
        CHECK(pthread_create(&threads[i], NULL, reduce_repeatedly, &comms[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        OK(commjob_comm_close(comms[i]));
    }
}

const struct test MESSAGE_TESTS[] = {TEST(a_ring),
                                     TEST(every_offset_within_a_cache_line_arrives_whole),
                                     TEST(probes_and_truncation),
                                     TEST(waits_across_sessions),
                                     TEST(a_watched_call_completes_in_the_background),
                                     TEST(an_abandoned_call_gives_no_wrong_result),
                                     TEST(many_requests_keep_their_order),
                                     TEST(threads_share_a_session),
                                     {0}};
