// One submission with its result, and the request that holds one or two of them.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "handles.h"

// The input or output of a call, and the way that it takes to the sidecar: a lease, the bounce area or a stream.
struct operand {
    char *memory;
    int64_t bytes;
    int64_t lease;
    int64_t offset;
};

// It need only last until the call is submitted.
struct attached {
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
    struct attached attached[2];

    struct request *request;
    int number;
    bool pending;

    // The reply also overwrites value, peer, tag and element.
    int64_t offset;
    bool quarantined;
    int error;
    char *message;
};

struct request {
    struct object object;
    struct session *session;
    atomic_int unsettled;
    int call_count;
    struct call calls[2]; // A receive comes first.

    // Under the session's serve_lock.
    bool abandoned;
    bool in_background;
    bool watched;

    struct request *next_watched;
};
