// Decides whether a collective can be finished in the mailboxes, and says which parts of the inputs make its output.
#pragma once

#include "channel/call.h"

struct plan {
    uint64_t signature;
    int64_t block_bytes;
    int64_t input_offset; // Of this rank's block in an input.
    enum plan_action { PLAN_NOTHING, PLAN_COPY_FROM_ROOT, PLAN_COPY_FROM_ALL, PLAN_REDUCE } action;
};

// False for every call that the sidecar would refuse, so that the error comes from there.
bool plan_call(const struct call *call, int rank, int ranks, int capacity, struct plan *plan);
