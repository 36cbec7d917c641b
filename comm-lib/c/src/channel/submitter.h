// Writes to the submission ring, and allocates request numbers and bounce space.
#pragma once

#include "channel/bounce.h"
#include "channel/call.h"
#include "channel/health.h"

struct submitter {
    const struct connection *connection;
    struct health *health;
    pthread_mutex_t lock;
    uint64_t written;
    uint64_t consumed; // As last read from the session file.
    struct bounce bounce;
    // Collectives in flight, which a call in the mailboxes must not overtake. A call in quarantine counts for good,
    // since only the sidecar knows which buffers may be used again.
    atomic_int mailbox_blockers;
    int next_number;
    int free_count;
    uint16_t free_numbers[LIMITS_MAX_REQUESTS];
    struct call *_Atomic calls[LIMITS_MAX_REQUESTS]; // Those in flight, by number.
};

// The struct must be zeroed.
void submitter_init(struct submitter *submitter, const struct connection *connection, struct health *health);

// On an error, the call has not been submitted.
int submitter_submit(struct submitter *submitter, struct call *call);

// Sends a record that gets no reply. It fails only if the session has, which the waiting threads report.
void submitter_notify(struct submitter *submitter, int type, int request, int64_t value, int flags);

// Frees the number and bounce space of a completed call.
void submitter_retire(struct submitter *submitter, struct call *call);

static inline bool operand_is_streamed(const struct operand *operand) {
    return operand->bytes > 0 && operand->lease == SUBMISSION_STREAM;
}

static inline bool operand_is_bounced(const struct operand *operand) {
    return operand->bytes > 0 && operand->lease == SUBMISSION_BOUNCE;
}

static inline char *operand_bounced_at(const struct connection *connection, const struct operand *operand) {
    return connection->file + SESSION_LAYOUT_BOUNCE_AT + operand->offset;
}
