// The life of a request, from its submission to its result.
#pragma once

#include "session.h"

// How long the function that starts calls waits for them, and where their result goes.
struct delivery {
    int64_t patience_ms;      // With 0 it does not look, and gives COMMJOB_OK with a request.
    commjob_request *request; // Set if the calls go on after that; the result is then COMMJOB_PENDING.
    commjob_status *status;   // May be NULL.
};

// What a public function's last arguments ask for.
static inline struct delivery delivery_of(commjob_request *request, commjob_status *status) {
    return (struct delivery){
        .patience_ms = request == NULL ? COMMJOB_FOREVER : 0, .request = request, .status = status};
}

// Submits one call, or a receive and a send.
int request_run(struct session *session, const struct call *calls, int count, struct delivery delivery);

// Runs one call to its end, and puts the reply's fields into it.
int request_perform(struct session *session, struct call *call);

// Runs a call that frees something. A sidecar that cannot answer holds nothing any more, so it has no result.
void request_tidy(struct session *session, int type, int communicator, int64_t value);

// Under serve_lock: counts calls that have ended.
void request_settle(struct request *request, int calls);

// Returns NULL for COMMJOB_CLOSED. request_release() follows.
struct request *request_acquire(commjob_request handle);
void request_release(struct request *request);

bool request_await(struct request *request, int64_t deadline_ns);

// The message, or region, that a reply describes.
commjob_status call_status(const struct call *call);

// For one that has ended.
int request_result(const struct request *request, commjob_status *status);
