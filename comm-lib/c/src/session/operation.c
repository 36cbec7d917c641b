#include "session/operation.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/reduction.h"
#include "session/arena.h"

int operation_bytes(int64_t count, int blocks, commjob_type type, int64_t *bytes) {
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

static int add_pieces(const struct operation *operation, struct call *call) {
    if (operation->piece_count < 0 || operation->piece_count > LIMITS_MAX_PIECES) {
        return INVALID("A batch has 0 to %d pieces, not %" PRId64 ".", LIMITS_MAX_PIECES, operation->piece_count);
    }
    if (operation->piece_count > 0 && operation->pieces == NULL) {
        return NULL_ARGUMENT("the pieces");
    }
    call->payload[0] = (struct payload){operation->pieces, (size_t)operation->piece_count * sizeof *operation->pieces};
    int64_t elements = operation->output_bytes / (int64_t)commjob_type_size((commjob_type)operation->element);
    call->output_has_gaps = operation->piece_count != 1 || operation->pieces->count != elements;
    return COMMJOB_OK;
}

static int translate(const struct communicator *communicator, const struct operation *operation, struct call *call) {
    if (operation->op < 0 || operation->op > INT8_MAX) {
        return INVALID("There is no reduction %d.", operation->op);
    }
    *call = (struct call){.type = operation->type,
                          .communicator = communicator->handle,
                          .kind = operation->kind,
                          .element = operation->element,
                          .op = operation->op,
                          .flags = (int)operation->flags,
                          .peer = operation->peer,
                          .tag = operation->tag,
                          .value = operation->value,
                          .timeout_ms = operation->timeout_ms > 0 ? operation->timeout_ms : communicator->timeout_ms};
    size_t table_bytes = 2 * sizeof(int64_t) * (size_t)communicator->group.size;
    if (operation->input_table != NULL) {
        call->flags |= SUBMISSION_FLAG_INPUT_TABLE;
        call->payload[0] = (struct payload){operation->input_table, table_bytes};
    }
    if (operation->output_table != NULL) {
        call->flags |= SUBMISSION_FLAG_OUTPUT_TABLE;
        call->payload[1] = (struct payload){operation->output_table, table_bytes};
        call->output_has_gaps = has_gaps(operation->output_table, communicator->group.size);
    }
    if (overlap(operation->input, operation->input_bytes, operation->output, operation->output_bytes)) {
        call->flags |= SUBMISSION_FLAG_OVERLAP;
        call->value = (int64_t)((uintptr_t)operation->input - (uintptr_t)operation->output);
    }
    if (operation->type == SUBMISSION_COLLECTIVE && operation->kind == CODES_KIND_ALLREDUCE &&
        reduction_can_add((commjob_type)operation->element, (commjob_op)operation->op, operation->input)) {
        call->flags |= SUBMISSION_FLAG_CAN_COMBINE;
    }
    if (operation->type == SUBMISSION_PUT || operation->type == SUBMISSION_GET) {
        TRY(add_pieces(operation, call));
    }
    TRY(arena_resolve(communicator->session, operation->input, operation->input_bytes, &call->input));
    if (operation->type == SUBMISSION_EXPOSE && call->input.bytes > 0 && call->input.lease == SUBMISSION_STREAM) {
        return INVALID("Only memory in the arena can be exposed: allocate it from the session.");
    }
    return arena_resolve(communicator->session, operation->output, operation->output_bytes, &call->output);
}

// Checked here, or one half could wait for its peer after the sidecar has refused the other.
static int check_pair(const struct operation *receive, const struct operation *send, int ranks) {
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

int operation_run(struct communicator *communicator, const struct operation *operations, int count,
                  struct completion completion) {
    struct call calls[2];
    if (count == 2) {
        TRY(check_pair(&operations[0], &operations[1], communicator->group.size));
        TRY(translate(communicator, &operations[1], &calls[1]));
    }
    TRY(translate(communicator, &operations[0], &calls[0]));
    if (completion.wait_ms != 0 && calls[0].type == SUBMISSION_COLLECTIVE &&
        mailboxes_try(&communicator->mailboxes, &communicator->session->waiter, &calls[0])) {
        return COMMJOB_OK;
    }
    if (completion.wait_ms == 0 && (calls[0].type == SUBMISSION_PUT || calls[0].type == SUBMISSION_GET)) {
        // The sidecar then also reports a failure at the next flush.
        calls[0].flags |= SUBMISSION_FLAG_NO_WAIT;
    }
    return request_run(communicator->session, calls, count, completion);
}

int operation_run_on(commjob_comm comm, const struct operation *operations, int count, struct completion completion) {
    AUTO_RELEASE struct communicator *communicator = communicator_acquire(comm);
    return communicator == NULL ? COMMJOB_CLOSED : operation_run(communicator, operations, count, completion);
}

int operation_run_blocking(commjob_comm comm, const struct operation *operation, struct call *call) {
    AUTO_RELEASE struct communicator *communicator = communicator_acquire(comm);
    if (communicator == NULL) {
        return COMMJOB_CLOSED;
    }
    TRY(translate(communicator, operation, call));
    return request_run_blocking(communicator->session, call);
}
