// A request holds one call, or the two of a send-receive, from submission to result.
#pragma once

#include "session/session.h"

struct request {
    struct object object;
    struct session *session;
    atomic_int pending_calls;
    int call_count;
    struct call calls[2]; // A receive comes first.

    // Under the receiver's lock.
    bool in_background;
    bool watched;

    struct watch_entry watch_entry;
};

// How long request_run() waits for its calls, and where their result goes.
struct completion {
    int64_t wait_ms;          // With 0 it returns COMMJOB_OK and a request at once.
    commjob_request *request; // Also set if the wait times out; the result is then COMMJOB_PENDING.
    commjob_status *status;   // May be NULL.
};

// From a public function's last arguments.
static inline struct completion completion_of(commjob_request *request, commjob_status *status) {
    return (struct completion){.wait_ms = request == NULL ? COMMJOB_FOREVER : 0, .request = request, .status = status};
}

// Submits one call, or a receive and a send.
int request_run(struct session *session, const struct call *calls, int count, struct completion completion);

// Runs one call to completion, and puts the reply's fields into it.
int request_run_blocking(struct session *session, struct call *call);

// Runs a call that frees something. It reports no error, since a failed session holds nothing in the sidecar.
void request_cleanup(struct session *session, int type, int communicator, int64_t value);

// Returns a new reference, or NULL for COMMJOB_CLOSED.
struct request *request_acquire(commjob_request handle);

// Returns whether it completed before the deadline. Only then does it have a result.
bool request_wait(struct request *request, int64_t deadline_ns);
int request_result(const struct request *request, commjob_status *status);

// The message, or region, that a reply describes.
commjob_status call_status(const struct call *call);
