// Turns the counts of the public collectives into the sizes and tables of an operation.
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "session/operation.h"

enum extent { ABSENT, ONE_BLOCK, EQUAL_BLOCKS, LISTED_BLOCKS };
enum present_at { ALL, ROOT, OTHERS };

// An input or an output: how long it is, and which ranks have one.
struct side {
    const void *memory;
    enum extent extent;
    enum present_at present_at;
    commjob_blocks blocks;
};

struct collective {
    int kind;
    struct side input;
    struct side output;
    int64_t count;
    commjob_type type;
    commjob_op op;
    int root;
};

struct layout {
    int64_t bytes;
    int64_t *table;
};

static int build_table(commjob_blocks blocks, int ranks, commjob_type type, struct layout *layout) {
    if (blocks.counts == NULL) {
        return NULL_ARGUMENT("the blocks' counts");
    }
    layout->table = malloc(2 * sizeof *layout->table * (size_t)ranks);
    if (layout->table == NULL) {
        return NO_MEMORY();
    }
    int64_t end = 0;
    int64_t length = 0;
    for (size_t rank = 0; rank < (size_t)ranks; rank++) {
        int64_t count = blocks.counts[rank];
        int64_t offset = blocks.offsets == NULL ? end : blocks.offsets[rank];
        if (count < 0 || offset < 0 || __builtin_add_overflow(offset, count, &end)) {
            return INVALID("The block of rank %zu cannot have count %" PRId64 " and offset %" PRId64 ".", rank, count,
                           offset);
        }
        layout->table[2 * rank] = count;
        layout->table[2 * rank + 1] = offset;
        length = end > length ? end : length;
    }
    return operation_bytes(length, 1, type, &layout->bytes);
}

static int measure(const struct communicator *communicator, const struct collective *call, const struct side *side,
                   struct layout *layout) {
    bool is_root = communicator->rank == call->root;
    int ranks = communicator->group.size;
    if (side->extent == ABSENT || side->present_at == (is_root ? OTHERS : ROOT)) {
        return COMMJOB_OK;
    }
    return side->extent == LISTED_BLOCKS
               ? build_table(side->blocks, ranks, call->type, layout)
               : operation_bytes(call->count, side->extent == ONE_BLOCK ? 1 : ranks, call->type, &layout->bytes);
}

static int run(commjob_comm comm, struct collective call, commjob_request *request) {
    AUTO_RELEASE struct communicator *communicator = communicator_acquire(comm);
    if (communicator == NULL) {
        return COMMJOB_CLOSED;
    }
    struct layout input = {0};
    struct layout output = {0};
    int result = measure(communicator, &call, &call.input, &input);
    result = result == COMMJOB_OK ? measure(communicator, &call, &call.output, &output) : result;
    if (result == COMMJOB_OK) {
        struct operation operation = {.type = SUBMISSION_COLLECTIVE,
                                      .kind = call.kind,
                                      .element = (int32_t)call.type,
                                      .op = (int32_t)call.op,
                                      .peer = call.root,
                                      .input = call.input.memory,
                                      .input_bytes = input.bytes,
                                      .input_table = input.table,
                                      .output = (void *)call.output.memory,
                                      .output_bytes = output.bytes,
                                      .output_table = output.table};
        result = operation_run(communicator, &operation, 1, completion_of(request, NULL));
    }
    free(input.table);
    free(output.table);
    return result;
}

static struct side one(const void *memory, enum present_at present_at) {
    return (struct side){.memory = memory, .extent = ONE_BLOCK, .present_at = present_at};
}

static struct side each(const void *memory, enum present_at present_at) {
    return (struct side){.memory = memory, .extent = EQUAL_BLOCKS, .present_at = present_at};
}

static struct side listed(const void *memory, commjob_blocks blocks, enum present_at present_at) {
    return (struct side){.memory = memory, .extent = LISTED_BLOCKS, .present_at = present_at, .blocks = blocks};
}

static struct collective moving(int kind, struct side input, struct side output, int64_t count, commjob_type type,
                                int root) {
    return (struct collective){kind, input, output, count, type, COMMJOB_SUM, root};
}

static struct collective reducing(int kind, struct side input, const void *output, int64_t count, commjob_type type,
                                  commjob_op op) {
    return (struct collective){kind, input, one(output, ALL), count, type, op, 0};
}

int commjob_barrier(commjob_comm comm, commjob_request *request) {
    return run(comm, (struct collective){.kind = CODES_KIND_BARRIER}, request);
}

int commjob_broadcast(commjob_comm comm, void *buffer, int64_t count, commjob_type type, int root,
                      commjob_request *request) {
    return run(comm, moving(CODES_KIND_BROADCAST, one(buffer, ROOT), one(buffer, OTHERS), count, type, root), request);
}

int commjob_reduce(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, commjob_op op,
                   int root, commjob_request *request) {
    struct collective call = {CODES_KIND_REDUCE, one(input, ALL), one(output, ROOT), count, type, op, root};
    return run(comm, call, request);
}

int commjob_allreduce(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                      commjob_op op, commjob_request *request) {
    return run(comm, reducing(CODES_KIND_ALLREDUCE, one(input, ALL), output, count, type, op), request);
}

int commjob_gather(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, int root,
                   commjob_request *request) {
    return run(comm, moving(CODES_KIND_GATHER, one(input, ALL), each(output, ROOT), count, type, root), request);
}

int commjob_gatherv(commjob_comm comm, const void *input, int64_t count, void *output, commjob_blocks blocks,
                    commjob_type type, int root, commjob_request *request) {
    return run(comm, moving(CODES_KIND_GATHERV, one(input, ALL), listed(output, blocks, ROOT), count, type, root),
               request);
}

int commjob_scatter(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, int root,
                    commjob_request *request) {
    return run(comm, moving(CODES_KIND_SCATTER, each(input, ROOT), one(output, ALL), count, type, root), request);
}

int commjob_scatterv(commjob_comm comm, const void *input, commjob_blocks blocks, void *output, int64_t count,
                     commjob_type type, int root, commjob_request *request) {
    return run(comm, moving(CODES_KIND_SCATTERV, listed(input, blocks, ROOT), one(output, ALL), count, type, root),
               request);
}

int commjob_allgather(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                      commjob_request *request) {
    return run(comm, moving(CODES_KIND_ALLGATHER, one(input, ALL), each(output, ALL), count, type, 0), request);
}

int commjob_allgatherv(commjob_comm comm, const void *input, int64_t count, void *output, commjob_blocks blocks,
                       commjob_type type, commjob_request *request) {
    return run(comm, moving(CODES_KIND_ALLGATHERV, one(input, ALL), listed(output, blocks, ALL), count, type, 0),
               request);
}

int commjob_reduce_scatter(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                           commjob_op op, commjob_request *request) {
    return run(comm, reducing(CODES_KIND_REDUCESCATTER, each(input, ALL), output, count, type, op), request);
}

int commjob_reduce_scatterv(commjob_comm comm, const void *input, commjob_blocks blocks, void *output, int64_t count,
                            commjob_type type, commjob_op op, commjob_request *request) {
    return run(comm, reducing(CODES_KIND_REDUCESCATTERV, listed(input, blocks, ALL), output, count, type, op), request);
}

int commjob_alltoall(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                     commjob_request *request) {
    return run(comm, moving(CODES_KIND_ALLTOALL, each(input, ALL), each(output, ALL), count, type, 0), request);
}

int commjob_alltoallv(commjob_comm comm, const void *input, commjob_blocks input_blocks, void *output,
                      commjob_blocks output_blocks, commjob_type type, commjob_request *request) {
    struct side from = listed(input, input_blocks, ALL);
    return run(comm, moving(CODES_KIND_ALLTOALLV, from, listed(output, output_blocks, ALL), 0, type, 0), request);
}

int commjob_scan(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type, commjob_op op,
                 commjob_request *request) {
    return run(comm, reducing(CODES_KIND_SCAN, one(input, ALL), output, count, type, op), request);
}

int commjob_exclusive_scan(commjob_comm comm, const void *input, void *output, int64_t count, commjob_type type,
                           commjob_op op, commjob_request *request) {
    return run(comm, reducing(CODES_KIND_EXSCAN, one(input, ALL), output, count, type, op), request);
}
