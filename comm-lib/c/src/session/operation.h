// A call on a communicator, with its sizes in bytes. The public functions and the Python package both build these.
#pragma once

#include "session/communicator.h"
#include "session/request.h"

// The Python package packs this, so it has no padding.
struct operation {
    int32_t type;
    int32_t kind;
    int32_t element;
    int32_t op;
    int32_t peer;
    int32_t tag;
    int64_t flags;
    int64_t timeout_ms; // 0 means the communicator's timeout.
    const void *input;
    int64_t input_bytes;
    const int64_t *input_table; // A count and an offset for each rank, or NULL.
    void *output;
    int64_t output_bytes;
    const int64_t *output_table;
    int64_t value; // The region or attachment.
    const commjob_piece *pieces;
    int64_t piece_count;
};

// Runs one operation, or a receive and a send. It checks only what the sidecar cannot see.
int operation_run(struct communicator *communicator, const struct operation *operations, int count,
                  struct completion completion);
int operation_run_on(commjob_comm comm, const struct operation *operations, int count, struct completion completion);

// Runs an operation to completion, and leaves the reply in the call.
int operation_run_blocking(commjob_comm comm, const struct operation *operation, struct call *call);

// The bytes of count elements, times a number of blocks.
int operation_bytes(int64_t count, int blocks, commjob_type type, int64_t *bytes);
