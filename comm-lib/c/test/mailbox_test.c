// Small collectives of the two ranks that share a pod. An async call always goes through the sidecar, which makes it
// the reference. A blocking call may too, on a busy machine, so the tests repeat it until it has not.
#include <string.h>
#include <xmmintrin.h>

#include "check.h"
#include "session/communicator.h"

enum { BYTES = 480, MAX_TRIES = 1000000, FLUSH_TO_ZERO_AND_ROUND_DOWN = 0xA040 };

enum kind { ALLREDUCE, REDUCE, REDUCE_SCATTER, BROADCAST, SCATTER, GATHER, ALLGATHER, ALLTOALL };

struct trial {
    commjob_comm comm;
    enum kind kind;
    commjob_type type;
    commjob_op op;
    unsigned char input[2 * BYTES];
};

// Returns false at the rank that is alone in its pod.
static bool open_pair(struct fixture f, commjob_comm *comm) {
    commjob_group pod;
    OK(commjob_process_set(f.session, "commjob://pod", &pod));
    bool is_pair = pod.size == 2;
    if (is_pair) {
        OK(commjob_comm_create(f.session, pod, "pair", comm));
    }
    commjob_group_free(&pod);
    return is_pair;
}

static int64_t finished_in_mailboxes(commjob_comm comm) {
    AUTO_RELEASE struct communicator *found = communicator_acquire(comm);
    return found->mailboxes.finished;
}

// Random bits; numbers near each other, whose sums round; and zeros, infinities, NaNs and subnormal numbers.
static void fill_with_noise(struct trial *trial, uint64_t *seed) {
    static const uint16_t special_halves[] = {0, 0x8000, 0x7F80, 0xFF80, 0x7C00, 0xFC00, 0x7FF0, 0xFFF9, 1, 0x7BFF};
    size_t width = commjob_type_size(trial->type);
    for (size_t at = 0; at < sizeof trial->input; at += width) {
        *seed = *seed * UINT64_C(6364136223846793005) + 1;
        uint64_t bits = *seed >> 32 | *seed << 32;
        if (at / width % 3 == 2) {
            bits = width == 1 ? 0 : (uint64_t)special_halves[(*seed >> 40) % 10] << (8 * width - 16);
        }
        memcpy(trial->input + at, &bits, width);
        if (at / width % 3 == 1) {
            trial->input[at + width - 1] = 0x40;
        }
    }
}

static int call(const struct trial *t, unsigned char *output, commjob_request *request) {
    int64_t count = BYTES / (int64_t)commjob_type_size(t->type);
    memcpy(output, t->input, sizeof t->input);
    switch (t->kind) {
    case ALLREDUCE:
        return commjob_allreduce(t->comm, output, output, count, t->type, t->op, request);
    case REDUCE:
        return commjob_reduce(t->comm, t->input, output + 1, count, t->type, t->op, 1, request);
    case REDUCE_SCATTER:
        return commjob_reduce_scatter(t->comm, t->input, output, count, t->type, t->op, request);
    case BROADCAST:
        return commjob_broadcast(t->comm, output, count, t->type, 1, request);
    case SCATTER:
        return commjob_scatter(t->comm, t->input, output, count, t->type, 1, request);
    case GATHER:
        return commjob_gather(t->comm, t->input, output, count, t->type, 1, request);
    case ALLGATHER:
        return commjob_allgather(t->comm, t->input, output, count, t->type, request);
    default:
        return commjob_alltoall(t->comm, output, output, count, t->type, request);
    }
}

static void check_same_as_sidecar(const struct trial *trial) {
    unsigned char expected[sizeof trial->input];
    unsigned char actual[sizeof trial->input];
    commjob_request request;
    OK(call(trial, expected, &request));
    int result = commjob_wait(request, COMMJOB_FOREVER, NULL);
    OK(commjob_request_free(request));
    int64_t before = finished_in_mailboxes(trial->comm);
    // Only the sidecar can average these without an overflow.
    bool needs_sidecar =
        trial->op == COMMJOB_AVG && (trial->type == COMMJOB_FLOAT16 || trial->type == COMMJOB_BFLOAT16);
    int tries = 0;
    do {
        CHECK(tries++ < MAX_TRIES);
        CHECK(call(trial, actual, NULL) == result);
        CHECK(memcmp(actual, expected, sizeof actual) == 0);
    } while (result == COMMJOB_OK && !needs_sidecar && finished_in_mailboxes(trial->comm) == before);
    CHECK(!needs_sidecar || finished_in_mailboxes(trial->comm) == before);
}

static void results_and_refusals_are_the_sidecars(struct fixture f) {
    struct trial trial;
    uint64_t seed = (uint64_t)f.rank + 1;
    if (!open_pair(f, &trial.comm)) {
        return;
    }
    for (int type = COMMJOB_INT8; type <= COMMJOB_FLOAT64; type++) {
        for (int kind = ALLREDUCE; kind <= ALLTOALL; kind++) {
            for (int op = COMMJOB_SUM; op <= (kind <= REDUCE_SCATTER ? COMMJOB_XOR : COMMJOB_SUM); op++) {
                trial.kind = (enum kind)kind;
                trial.type = (commjob_type)type;
                trial.op = (commjob_op)op;
                fill_with_noise(&trial, &seed);
                check_same_as_sidecar(&trial);
            }
        }
    }
    OK(commjob_comm_close(trial.comm));
}

static void the_apps_rounding_mode_changes_no_bit(struct fixture f) {
    unsigned before = _mm_getcsr();
    _mm_setcsr(before | FLUSH_TO_ZERO_AND_ROUND_DOWN);
    results_and_refusals_are_the_sidecars(f);
    CHECK((_mm_getcsr() & FLUSH_TO_ZERO_AND_ROUND_DOWN) == FLUSH_TO_ZERO_AND_ROUND_DOWN);
    _mm_setcsr(before);
}

static void bad_buffers_and_a_mismatch_are_errors(struct fixture f) {
    commjob_comm comm;
    if (!open_pair(f, &comm)) {
        return;
    }
    void *memory = NULL;
    int32_t values[4] = {0};
    OK(commjob_alloc(f.session, 8, &memory));
    for (int tries = 0; tries < 100; tries++) {
        FAILS(commjob_allreduce(comm, memory, values, 3, COMMJOB_INT32, COMMJOB_SUM, NULL), COMMJOB_INVALID_ARGUMENT,
              "outside its allocation");
        FAILS(commjob_allreduce(comm, values, values + 1, 2, COMMJOB_INT32, COMMJOB_SUM, NULL),
              COMMJOB_INVALID_ARGUMENT, "overlap");
    }
    OK(commjob_free(memory));
    for (int tries = 0; finished_in_mailboxes(comm) == 0; tries++) {
        CHECK(tries < MAX_TRIES);
        OK(commjob_barrier(comm, NULL));
    }
    FAILS(commjob_allreduce(comm, values, values, 1, COMMJOB_INT32, f.rank == 0 ? COMMJOB_MIN : COMMJOB_MAX, NULL),
          COMMJOB_MISMATCH, "rank 1 called allreduce(int32[1], max)");
    OK(commjob_comm_close(comm));
}

const struct test MAILBOX_TESTS[] = {TEST(results_and_refusals_are_the_sidecars),
                                     TEST(the_apps_rounding_mode_changes_no_bit),
                                     TEST(bad_buffers_and_a_mismatch_are_errors),
                                     {0}};
