#include "buffers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "base/copy.h"
#include "base/error.h"
#include "datatypes.h"

enum extent { ABSENT, ONE, OWN_OF_LISTED, EACH, LISTED };
enum present_at { ALL, ROOT, OTHERS };

static const struct shape {
    enum extent input, output;
    enum present_at input_at, output_at;
    bool size_is_local; // Whether some rank does not know the others' counts.
} SHAPES[CALL_LOG_KINDS] = {
    [CODES_KIND_BROADCAST] = {ONE, ONE, ROOT, OTHERS, false},
    [CODES_KIND_REDUCE] = {ONE, ONE, ALL, ROOT, false},
    [CODES_KIND_ALLREDUCE] = {ONE, ONE, ALL, ALL, false},
    [CODES_KIND_SCAN] = {ONE, ONE, ALL, ALL, false},
    [CODES_KIND_EXSCAN] = {ONE, ONE, ALL, ALL, false},
    [CODES_KIND_REDUCESCATTER] = {EACH, ONE, ALL, ALL, false},
    [CODES_KIND_REDUCESCATTERV] = {LISTED, OWN_OF_LISTED, ALL, ALL, false},
    [CODES_KIND_GATHER] = {ONE, EACH, ALL, ROOT, false},
    [CODES_KIND_GATHERV] = {ONE, LISTED, ALL, ROOT, true},
    [CODES_KIND_SCATTER] = {EACH, ONE, ROOT, ALL, false},
    [CODES_KIND_SCATTERV] = {LISTED, ONE, ROOT, ALL, true},
    [CODES_KIND_ALLGATHER] = {ONE, EACH, ALL, ALL, false},
    [CODES_KIND_ALLGATHERV] = {ONE, LISTED, ALL, ALL, false},
    [CODES_KIND_ALLTOALL] = {EACH, EACH, ALL, ALL, false},
    [CODES_KIND_ALLTOALLV] = {LISTED, LISTED, ALL, ALL, true},
};

static int64_t count_of(const struct invocation *call, const struct buffer *buffer, int block) {
    return buffer->listed ? element_at(call, buffer->positions.count, block) : count_at(call, buffer->positions.count);
}

static struct buffer buffer_of(const struct buffers *buffers, struct buffer_positions positions, enum extent extent,
                               enum present_at present_at) {
    bool is_root = int_at(buffers->call, buffers->call->function->root) == buffers->comm->rank;
    if (extent == ABSENT || present_at == (is_root ? OTHERS : ROOT)) {
        return (struct buffer){0};
    }
    return (struct buffer){.positions = positions,
                           .first_block = extent == OWN_OF_LISTED ? buffers->comm->rank : 0,
                           .blocks = extent == EACH || extent == LISTED ? buffers->comm->size : 1,
                           .listed = extent == LISTED || extent == OWN_OF_LISTED,
                           .from_start = extent == OWN_OF_LISTED};
}

static bool is_in_place(const struct buffers *buffers, const struct buffer *buffer) {
    return buffer->blocks > 0 && buffers->call->arguments[buffer->positions.address] == abi.in_place;
}

static struct buffer own_block(const struct buffers *buffers, struct buffer whole) {
    whole.first_block = buffers->comm->rank;
    whole.blocks = 1;
    return whole;
}

// Replaces MPI_IN_PLACE with the part of the other buffer that it stands for.
static bool resolve_in_place(struct buffers *buffers, const struct shape *shape) {
    const struct function *function = buffers->call->function;
    if (is_in_place(buffers, &buffers->input) && buffers->output.blocks > 0) {
        if (function->op != 0) {
            buffers->input.positions.address = function->receive.address;
        } else {
            buffers->input = shape->input == ONE ? own_block(buffers, buffers->output) : buffers->output;
        }
    } else if (is_in_place(buffers, &buffers->output) && shape->input_at == ROOT && buffers->input.blocks > 0) {
        buffers->output = own_block(buffers, buffers->input);
        buffers->output.discarded = true;
    }
    return !is_in_place(buffers, &buffers->input) && !is_in_place(buffers, &buffers->output);
}

// Equal blocks are measured once, so that a small call stays quick in a large communicator.
static bool measure(struct buffers *buffers, struct buffer *buffer) {
    const struct invocation *call = buffers->call;
    if (buffer->blocks == 0) {
        return true;
    }
    if (buffer->listed && pointer_at(call, buffer->positions.count) == NULL) {
        return false;
    }
    buffer->type_size = datatype_size(handle_at(call, buffer->positions.type));
    for (int i = 0; i < (buffer->listed ? buffer->blocks : 1); i++) {
        int64_t count = count_of(call, buffer, buffer->first_block + i);
        int64_t bytes = 0;
        if (count < 0 || (count > 0 && buffer->type_size < 0) ||
            __builtin_mul_overflow(count, buffer->type_size, &bytes) ||
            __builtin_add_overflow(buffer->bytes, bytes, &buffer->bytes)) {
            return false;
        }
        buffers->block_bytes = bytes > buffers->block_bytes ? bytes : buffers->block_bytes;
    }
    return buffer->listed || !__builtin_mul_overflow(buffer->bytes, buffer->blocks, &buffer->bytes);
}

bool buffers_describe(const struct invocation *call, const struct comm *comm, struct buffers *buffers) {
    const struct function *function = call->function;
    const struct shape *shape = &SHAPES[function->kind];
    *buffers = (struct buffers){.call = call, .comm = comm};
    if (function->root != 0 && (int_at(call, function->root) < 0 || int_at(call, function->root) >= comm->size)) {
        return false;
    }
    buffers->input = buffer_of(buffers, function->send, shape->input, shape->input_at);
    buffers->output = buffer_of(buffers, function->receive, shape->output, shape->output_at);
    buffers->output.discarded = function->kind == CODES_KIND_EXSCAN && comm->rank == 0;
    if (!resolve_in_place(buffers, shape) || !measure(buffers, &buffers->input) ||
        !measure(buffers, &buffers->output)) {
        return false;
    }
    if (shape->size_is_local) {
        buffers->block_bytes = 0;
    } else if (shape->input == LISTED || shape->output == LISTED) {
        buffers->agreed_bytes = shape->input == LISTED ? buffers->input.bytes : buffers->output.bytes;
    } else {
        int blocks = shape->input == EACH || shape->output == EACH ? comm->size : 1;
        return !__builtin_mul_overflow(buffers->block_bytes, blocks, &buffers->agreed_bytes);
    }
    return true;
}

// A buffer as plain bytes: the program's own memory, or a copy.
struct bytes {
    char *memory;
    char *copy;
    int64_t *table;
};

// In elements of the datatype.
static int64_t displacement_of(const struct invocation *call, const struct buffer *buffer, int block) {
    if (buffer->positions.displacements != 0) {
        return element_at(call, buffer->positions.displacements, block);
    }
    return buffer->from_start || buffer->listed ? 0 : block * count_of(call, buffer, block);
}

// With MPI_BOTTOM the address is 0, to which no pointer may be added.
static char *address_of(const struct invocation *call, const struct buffer *buffer, int block, int64_t extent) {
    word offset = (word)(displacement_of(call, buffer, block) * extent);
    return (char *)(call->arguments[buffer->positions.address] + offset); // NOLINT(performance-no-int-to-ptr)
}

// Returns the memory if the blocks are plain bytes that follow each other, or else NULL.
static char *direct_memory(const struct invocation *call, const struct buffer *buffer) {
    if (buffer->discarded || !datatype_is_dense(handle_at(call, buffer->positions.type))) {
        return NULL;
    }
    int first = buffer->first_block;
    for (int block = first + 1; buffer->positions.displacements != 0 && block < first + buffer->blocks; block++) {
        if (displacement_of(call, buffer, block) !=
            displacement_of(call, buffer, block - 1) + count_of(call, buffer, block - 1)) {
            return NULL;
        }
    }
    return address_of(call, buffer, first, buffer->type_size);
}

// Between machines of one kind, the packed form of a datatype is its plain bytes.
static int copy_blocks(const struct buffers *buffers, const struct buffer *buffer, char *copy, bool to_copy) {
    const struct invocation *call = buffers->call;
    word type = handle_at(call, buffer->positions.type);
    bool dense = datatype_is_dense(type);
    int64_t extent = 0;
    pmpi.Type_get_extent_x(type, &(int64_t){0}, &extent);
    for (int block = buffer->first_block; block < buffer->first_block + buffer->blocks; block++) {
        int64_t count = count_of(call, buffer, block);
        int64_t bytes = count * buffer->type_size;
        char *memory = address_of(call, buffer, block, extent);
        int position = 0;
        if (bytes == 0) {
            continue;
        }
        if (dense) {
            copy_payload(to_copy ? copy : memory, to_copy ? memory : copy, (size_t)bytes);
        } else if (bytes > INT_MAX) {
            return FAIL(COMMJOB_LIMIT, "A block with a derived datatype may have at most 2 GiB.");
        } else if ((to_copy ? pmpi.Pack(memory, (int)count, type, copy, (int)bytes, &position, buffers->comm->handle)
                            : pmpi.Unpack(copy, (int)bytes, &position, memory, (int)count, type,
                                          buffers->comm->handle)) != ABI_SUCCESS ||
                   position != bytes) {
            return INVALID("The MPI does not pack the datatype as plain bytes.");
        }
        copy += bytes;
    }
    return COMMJOB_OK;
}

static int use_copy(const struct buffer *buffer, struct bytes *bytes) {
    bytes->memory = bytes->copy = malloc((size_t)buffer->bytes);
    return bytes->copy == NULL ? NO_MEMORY() : COMMJOB_OK;
}

// A count and an offset for each rank, in the sidecar's elements.
static int make_table(const struct invocation *call, const struct buffer *buffer, int64_t element_size,
                      struct bytes *bytes) {
    bytes->table = malloc(2 * sizeof *bytes->table * (size_t)buffer->blocks);
    if (bytes->table == NULL) {
        return NO_MEMORY();
    }
    int64_t offset = 0;
    for (size_t block = 0; block < (size_t)buffer->blocks; block++) {
        bytes->table[2 * block] = count_of(call, buffer, (int)block) * buffer->type_size / element_size;
        bytes->table[2 * block + 1] = offset;
        offset += bytes->table[2 * block];
    }
    return COMMJOB_OK;
}

static int as_bytes(const struct buffers *buffers, const struct buffer *buffer, commjob_type element,
                    struct bytes *bytes) {
    if (buffer->listed && buffer->blocks > 1) {
        TRY(make_table(buffers->call, buffer, (int64_t)commjob_type_size(element), bytes));
    }
    if (buffer->bytes == 0) {
        return COMMJOB_OK;
    }
    bytes->memory = direct_memory(buffers->call, buffer);
    return bytes->memory == NULL ? use_copy(buffer, bytes) : COMMJOB_OK;
}

// The sidecar works in place on equal buffers, and on an input that is this rank's block of the output.
static bool overlap_is_refused(const struct buffers *buffers, const struct bytes *input, const struct bytes *output) {
    int64_t distance = (int64_t)((word)input->memory - (word)output->memory);
    if (buffers->input.bytes == 0 || buffers->output.bytes == 0 || distance >= buffers->output.bytes ||
        -distance >= buffers->input.bytes) {
        return false;
    }
    if (buffers->input.blocks == 1 && buffers->output.blocks > 1) {
        int64_t rank = buffers->comm->rank;
        return distance != (output->table == NULL ? rank * buffers->input.bytes : output->table[2 * rank + 1]);
    }
    return distance != 0 || buffers->input.bytes != buffers->output.bytes || input->table != NULL;
}

static int run(const struct buffers *buffers, struct operation *operation, struct bytes *input, struct bytes *output) {
    TRY(as_bytes(buffers, &buffers->input, (commjob_type)operation->element, input));
    TRY(as_bytes(buffers, &buffers->output, (commjob_type)operation->element, output));
    if (overlap_is_refused(buffers, input, output)) {
        TRY(use_copy(&buffers->output, output));
    }
    if (input->copy != NULL) {
        TRY(copy_blocks(buffers, &buffers->input, input->copy, true));
    }
    operation->input = input->memory;
    operation->input_bytes = buffers->input.bytes;
    operation->input_table = input->table;
    operation->output = output->memory;
    operation->output_bytes = buffers->output.bytes;
    operation->output_table = output->table;
    TRY(offload_run(&buffers->comm->offload, operation));
    return output->copy == NULL || buffers->output.discarded
               ? COMMJOB_OK
               : copy_blocks(buffers, &buffers->output, output->copy, false);
}

int buffers_run(const struct buffers *buffers, struct operation *operation) {
    struct bytes input = {0};
    struct bytes output = {0};
    int result = run(buffers, operation, &input, &output);
    free(input.copy);
    free(input.table);
    free(output.copy);
    free(output.table);
    return result;
}
