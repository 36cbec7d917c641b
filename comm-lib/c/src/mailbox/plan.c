#include "mailbox/plan.h"

#include "base/reduction.h"
#include "channel.h"

enum blocks { NONE, ONE, EACH };

struct shape {
    enum plan_action action;
    bool has_root;
    enum blocks input, output;             // At the root, or at every rank if there is none.
    enum blocks other_input, other_output; // At the other ranks.
};

// The kinds with counts for each rank, and the scans, are not here.
static const struct shape SHAPES[CALL_LOG_KINDS] = {
    [CODES_KIND_BROADCAST] = {PLAN_COPY_FROM_ROOT, true, ONE, NONE, NONE, ONE},
    [CODES_KIND_SCATTER] = {PLAN_COPY_FROM_ROOT, true, EACH, ONE, NONE, ONE},
    [CODES_KIND_GATHER] = {PLAN_COPY_FROM_ALL, true, ONE, EACH, ONE, NONE},
    [CODES_KIND_ALLGATHER] = {PLAN_COPY_FROM_ALL, false, ONE, EACH, NONE, NONE},
    [CODES_KIND_ALLTOALL] = {PLAN_COPY_FROM_ALL, false, EACH, EACH, NONE, NONE},
    [CODES_KIND_REDUCE] = {PLAN_REDUCE, true, ONE, ONE, ONE, NONE},
    [CODES_KIND_ALLREDUCE] = {PLAN_REDUCE, false, ONE, ONE, NONE, NONE},
    [CODES_KIND_REDUCESCATTER] = {PLAN_REDUCE, false, EACH, ONE, NONE, NONE},
};

static int64_t bytes_of(enum blocks blocks, int64_t block, int ranks) {
    return blocks == EACH ? block * ranks : block * (blocks == ONE);
}

static int64_t own_offset(enum blocks blocks, int64_t block, int rank) {
    return blocks == EACH ? block * rank : 0;
}

static int64_t size_limit(const struct call *call, const struct shape *shape, int capacity) {
    int64_t limit = capacity;
    if (shape->action == PLAN_REDUCE && !reduction_is_vectorized((commjob_type)call->element, (commjob_op)call->op)) {
        limit = MAILBOX_LAYOUT_MAX_SCALAR_BYTES;
    } else if (call->input.lease != SUBMISSION_STREAM || call->output.lease != SUBMISSION_STREAM) {
        limit = MAILBOX_LAYOUT_MAX_ARENA_BYTES;
    }
    return limit < capacity ? limit : capacity;
}

static int64_t block_bytes(const struct call *call, enum blocks input, enum blocks output, int ranks) {
    if (input == ONE) {
        return call->input.bytes;
    }
    return output == ONE ? call->output.bytes : call->input.bytes / ranks;
}

bool plan_call(const struct call *call, int rank, int ranks, int capacity, struct plan *plan) {
    if (call->kind == CODES_KIND_BARRIER) {
        *plan = (struct plan){.signature = CODES_KIND_BARRIER, .action = PLAN_NOTHING};
        return true;
    }
    const struct shape *shape = &SHAPES[call->kind];
    int64_t width = (int64_t)commjob_type_size((commjob_type)call->element);
    int root = shape->has_root ? call->peer : 0;
    bool reduces = shape->action == PLAN_REDUCE;
    if (shape->action == PLAN_NOTHING || width == 0 || root < 0 || root >= ranks || call->input.overruns ||
        call->output.overruns ||
        (reduces && !reduction_is_supported((commjob_type)call->element, (commjob_op)call->op))) {
        return false;
    }
    bool is_other = shape->has_root && rank != root;
    enum blocks input = is_other ? shape->other_input : shape->input;
    enum blocks output = is_other ? shape->other_output : shape->output;
    int64_t block = block_bytes(call, input, output, ranks);
    if (block > capacity || bytes_of(shape->input, block, ranks) > size_limit(call, shape, capacity) ||
        block % width != 0 || call->input.bytes != bytes_of(input, block, ranks) ||
        call->output.bytes != bytes_of(output, block, ranks) ||
        ((call->flags & SUBMISSION_FLAG_OVERLAP) != 0 &&
         call->value != own_offset(output, block, rank) - own_offset(input, block, rank))) {
        return false;
    }
    *plan = (struct plan){.signature = (uint64_t)call->kind | (uint64_t)call->element << MAILBOX_LAYOUT_ELEMENT_SHIFT |
                                       (uint64_t)(reduces ? call->op : 0) << MAILBOX_LAYOUT_OPERATOR_SHIFT |
                                       (uint64_t)root << MAILBOX_LAYOUT_ROOT_SHIFT |
                                       (uint64_t)block << MAILBOX_LAYOUT_BLOCK_BYTES_SHIFT,
                          .block_bytes = block,
                          .input_offset = own_offset(shape->input, block, rank),
                          .action = call->output.bytes == 0 ? PLAN_NOTHING : shape->action};
    return true;
}
