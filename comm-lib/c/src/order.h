// A call on a communicator, in the channel's terms. The public functions and the Python package both make these.
#pragma once

#include "communicator.h"
#include "request.h"

// The Python package packs this, so it has no padding.
struct order {
    int32_t type;
    int32_t kind;
    int32_t element;
    int32_t op;
    int32_t peer;
    int32_t tag;
    int64_t flags;
    int64_t timeout_ms; // 0 is the communicator's.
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

// Runs one order, or a receive and a send. It checks only what the sidecar cannot see.
int order_run(struct communicator *communicator, const struct order *orders, int count, struct delivery delivery);
int order_run_on(commjob_comm comm, const struct order *orders, int count, struct delivery delivery);

// Runs an order to its end, and leaves the reply in the call.
int order_perform(commjob_comm comm, const struct order *order, struct call *call);

// The bytes of count elements, times a number of blocks.
int order_bytes(int64_t count, int blocks, commjob_type type, int64_t *bytes);
