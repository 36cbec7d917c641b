// A collective's two buffers, as MPI describes them and as the sidecar needs them: plain bytes, block after block.
#pragma once

#include "comms.h"

// Consecutive blocks of one of the call's buffers.
struct buffer {
    struct buffer_positions positions;
    int first_block;
    int blocks;        // 0 if this rank has no such buffer.
    bool listed;       // Whether the call has a count for each block.
    bool from_start;   // Whether the first block is at the buffer's address, whatever its number.
    bool discarded;    // An output that MPI leaves as it is.
    int64_t type_size; // In bytes, like the next.
    int64_t bytes;
};

struct buffers {
    const struct invocation *call;
    const struct comm *comm;
    struct buffer input, output;
    int64_t block_bytes;  // The largest that all ranks know of.
    int64_t agreed_bytes; // The largest buffer of any rank, or 0 if not all ranks know it.
};

// Returns false if an argument is invalid, which is for the MPI to report.
bool buffers_describe(const struct invocation *call, const struct comm *comm, struct buffers *buffers);

// Runs the operation on them, through copies where they are not plain bytes. Returns a COMMJOB_ code.
int buffers_run(const struct buffers *buffers, struct operation *operation);
