// Writes to the submission ring, and keeps the request numbers and the bounce area.
#pragma once

#include "session.h"

// On an error the call has not gone out.
int submitter_submit(struct session *session, struct call *call);

// Sends a record that gets no reply. If that fails, the session has, and its waiters hear of it.
void submitter_notice(struct session *session, int type, int request, int64_t value, int flags);

// Takes back the number and bounce space of a call that has ended.
void submitter_retire(struct session *session, struct call *call);

static inline bool operand_is_streamed(const struct operand *operand) {
    return operand->bytes > 0 && operand->lease == SUBMISSION_STREAM;
}

static inline bool operand_is_bounced(const struct operand *operand) {
    return operand->bytes > 0 && operand->lease == SUBMISSION_BOUNCE;
}

static inline char *operand_bounced_at(const struct session *session, const struct operand *operand) {
    return session->attachment.file + SESSION_LAYOUT_BOUNCE_AT + operand->offset;
}
