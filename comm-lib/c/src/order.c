#include "order.h"

#include <inttypes.h>

#include "arena.h"
#include "failure.h"

int order_bytes(int64_t count, int blocks, commjob_type type, int64_t *bytes) {
    int64_t size = (int64_t)commjob_type_size(type);
    if (size == 0) {
        return INVALID("There is no element type %d.", (int)type);
    }
    if (count < 0 || __builtin_mul_overflow(count, size * blocks, bytes)) {
        return INVALID("A buffer cannot have %" PRId64 " elements.", count);
    }
    return COMMJOB_OK;
}

static bool overlap(const void *input, int64_t input_bytes, const void *output, int64_t output_bytes) {
    int64_t distance = (int64_t)((uintptr_t)input - (uintptr_t)output);
    return input_bytes > 0 && output_bytes > 0 && distance < output_bytes && -distance < input_bytes;
}

static bool has_gaps(const int64_t *table, int ranks) {
    uint64_t end = 0;
    for (const int64_t *block = table; block < table + 2 * (size_t)ranks; block += 2) {
        if ((uint64_t)block[1] != end) {
            return true;
        }
        end += (uint64_t)block[0];
    }
    return false;
}

_Static_assert(sizeof(commjob_piece) == SUBMISSION_PIECE_BYTES, "A piece differs from io.commjob.channel");

static int attach_pieces(const struct order *order, struct call *call) {
    if (order->piece_count < 0 || order->piece_count > LIMITS_MAX_PIECES) {
        return INVALID("A batch has 0 to %d pieces, not %" PRId64 ".", LIMITS_MAX_PIECES, order->piece_count);
    }
    if (order->piece_count > 0 && order->pieces == NULL) {
        return MISSING("the pieces");
    }
    call->attached[0] = (struct attached){order->pieces, (size_t)order->piece_count * sizeof *order->pieces};
    int64_t elements = order->output_bytes / (int64_t)commjob_type_size((commjob_type)order->element);
    call->output_has_gaps = order->piece_count != 1 || order->pieces->count != elements;
    return COMMJOB_OK;
}

static int translate(const struct communicator *communicator, const struct order *order, struct call *call) {
    if (order->op < 0 || order->op > INT8_MAX) {
        return INVALID("There is no reduction %d.", order->op);
    }
    *call = (struct call){.type = order->type,
                          .communicator = communicator->handle,
                          .kind = order->kind,
                          .element = order->element,
                          .op = order->op,
                          .flags = (int)order->flags,
                          .peer = order->peer,
                          .tag = order->tag,
                          .value = order->value,
                          .timeout_ms = order->timeout_ms > 0 ? order->timeout_ms : communicator->timeout_ms};
    size_t table_bytes = 2 * sizeof(int64_t) * (size_t)communicator->group.size;
    if (order->input_table != NULL) {
        call->flags |= SUBMISSION_FLAG_INPUT_TABLE;
        call->attached[0] = (struct attached){order->input_table, table_bytes};
    }
    if (order->output_table != NULL) {
        call->flags |= SUBMISSION_FLAG_OUTPUT_TABLE;
        call->attached[1] = (struct attached){order->output_table, table_bytes};
        call->output_has_gaps = has_gaps(order->output_table, communicator->group.size);
    }
    if (overlap(order->input, order->input_bytes, order->output, order->output_bytes)) {
        call->flags |= SUBMISSION_FLAG_OVERLAP;
        call->value = (int64_t)((uintptr_t)order->input - (uintptr_t)order->output);
    }
    if (order->type == SUBMISSION_PUT || order->type == SUBMISSION_GET) {
        TRY(attach_pieces(order, call));
    }
    TRY(arena_bind(communicator->session, order->input, order->input_bytes, &call->input));
    if (order->type == SUBMISSION_EXPOSE && call->input.bytes > 0 && call->input.lease == SUBMISSION_STREAM) {
        return INVALID("Only memory in the arena can be exposed: allocate it from the session.");
    }
    return arena_bind(communicator->session, order->output, order->output_bytes, &call->output);
}

// One half must not wait for its peer after the sidecar has refused the other.
static int check_pair(const struct order *receive, const struct order *send, int ranks) {
    if (overlap(send->input, send->input_bytes, receive->output, receive->output_bytes)) {
        return INVALID("The two buffers of a send-receive overlap.");
    }
    bool bad_destination = send->peer < 0 || send->peer >= ranks;
    if (bad_destination || receive->peer < COMMJOB_ANY_SOURCE || receive->peer >= ranks) {
        return INVALID("Rank %d is out of range for a group of %d.", bad_destination ? send->peer : receive->peer,
                       ranks);
    }
    if (send->tag < 0 || receive->tag < COMMJOB_ANY_TAG) {
        return INVALID("A tag cannot be %d.", send->tag < 0 ? send->tag : receive->tag);
    }
    return COMMJOB_OK;
}

int order_run(struct communicator *communicator, const struct order *orders, int count, struct delivery delivery) {
    struct call calls[2];
    if (count == 2) {
        TRY(check_pair(&orders[0], &orders[1], communicator->group.size));
        TRY(translate(communicator, &orders[1], &calls[1]));
    }
    TRY(translate(communicator, &orders[0], &calls[0]));
    if (delivery.patience_ms == 0 && (calls[0].type == SUBMISSION_PUT || calls[0].type == SUBMISSION_GET)) {
        // Has the sidecar keep a failure for the next flush.
        calls[0].flags |= SUBMISSION_FLAG_NO_WAIT;
    }
    return request_run(communicator->session, calls, count, delivery);
}

int order_run_on(commjob_comm comm, const struct order *orders, int count, struct delivery delivery) {
    struct communicator *communicator = communicator_acquire(comm);
    if (communicator == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = order_run(communicator, orders, count, delivery);
    communicator_release(communicator);
    return result;
}

int order_perform(commjob_comm comm, const struct order *order, struct call *call) {
    struct communicator *communicator = communicator_acquire(comm);
    if (communicator == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = translate(communicator, order, call);
    result = result == COMMJOB_OK ? request_perform(communicator->session, call) : result;
    communicator_release(communicator);
    return result;
}
