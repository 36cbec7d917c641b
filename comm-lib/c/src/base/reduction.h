// Reduces the ranks' inputs to the same bits as the sidecar's kernels: left to right, with canonical NaNs, and with the
// half-precision types summed in float32 and rounded once.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "commjob.h"

struct reduction {
    commjob_type type;
    commjob_op op;
    const char *first_input; // Aligned for the type.
    size_t stride;           // From one rank's input to the next.
    int ranks;
    char *output;
    size_t bytes;
};

// It leaves out invalid pairs, and averages of the half-precision types, which the sidecar widens.
bool reduction_is_supported(commjob_type type, commjob_op op);
bool reduction_is_vectorized(commjob_type type, commjob_op op);
void reduction_run(const struct reduction *reduction);

// Adds one rank's input to partial sums. It leaves out the half-precision types, which would be rounded at each rank.
bool reduction_can_add(commjob_type type, commjob_op op, const void *input);
void reduction_add(commjob_type type, void *sums, const void *input, size_t bytes);
