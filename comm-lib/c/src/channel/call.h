// One submission to the sidecar, and its result.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The input or output of a call. Its lease says how it reaches the sidecar: in the arena, bounced or streamed.
struct operand {
    char *memory;
    int64_t bytes;
    int64_t lease;
    int64_t offset;
    bool overruns; // It runs past the end of its lease, which the sidecar refuses.
};

// Sent in fragments ahead of the call. It must stay valid only until the call is submitted.
struct payload {
    const void *data;
    size_t bytes;
};

struct call {
    int type;
    int communicator;
    int kind;
    int element;
    int op;
    int flags;
    int peer;
    int tag;
    int64_t timeout_ms;
    int64_t value;
    struct operand input;
    struct operand output;
    bool output_has_gaps;
    struct payload payload[2];

    void (*on_complete)(void *owner); // Runs under the receiver's lock.
    void *owner;
    int number;
    bool in_flight;
    bool abandoned; // Under the receiver's lock: the caller may have freed the operands.

    // The reply also overwrites value, peer, tag and element.
    int64_t offset;
    bool quarantined; // The network may still access the operands, so their bounce space is not reused.
    int error;
    char *message;
};
