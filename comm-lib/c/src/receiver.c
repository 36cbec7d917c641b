#include "receiver.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "deadline.h"
#include "failure.h"
#include "fields.h"
#include "pulse.h"
#include "request.h"
#include "submitter.h"
#include "waiters.h"

#define BATCH 16

static char *ready_slot(struct session *session) {
    uint64_t taken = atomic_load_explicit(&session->taken, memory_order_relaxed);
    char *slot = session->attachment.file + SESSION_LAYOUT_REPLIES_AT + taken % SESSION_LAYOUT_REPLY_SLOTS * SLOT_BYTES;
    return atomic_load_explicit(word32(slot, SLOT_STAMP_AT), memory_order_acquire) == (uint32_t)(taken + 1) ? slot
                                                                                                            : NULL;
}

bool receiver_has_replies(struct session *session) {
    return ready_slot(session) != NULL;
}

static bool fits(int64_t offset, int64_t bytes, int64_t size) {
    return offset >= 0 && bytes >= 0 && offset <= size - bytes;
}

static void end_call(struct session *session, struct call *call) {
    submitter_retire(session, call);
    request_settle(call->request, 1);
}

// These three return false if the record makes no sense.
static bool on_fragment(struct session *session, const char *slot) {
    int bytes = get16(slot, SLOT_FRAGMENT_BYTES_AT);
    if (!fits(0, bytes, SLOT_MAX_FRAGMENT_BYTES) || !fits((int64_t)session->text_bytes, bytes, LIMITS_MAX_TEXT_BYTES)) {
        return false;
    }
    memcpy(session->text + session->text_bytes, slot + SLOT_FRAGMENT_AT, (size_t)bytes);
    session->text_bytes += (size_t)bytes;
    return true;
}

static bool on_done(struct session *session, const char *slot, struct call *call) {
    call->value = get64(slot, REPLY_VALUE_AT);
    call->offset = get64(slot, REPLY_OFFSET_AT);
    call->peer = get32(slot, REPLY_SOURCE_AT);
    call->tag = get32(slot, REPLY_TAG_AT);
    call->element = get32(slot, REPLY_ELEMENT_AT);
    call->quarantined = (get32(slot, REPLY_FLAGS_AT) & REPLY_FLAG_QUARANTINED) != 0;
    int error = get32(slot, REPLY_ERROR_AT);
    if (error != ERRORS_NONE) {
        call->error = failure_code(error);
        call->message = strndup(session->text, session->text_bytes);
    } else if (operand_is_bounced(&call->output) && !call->request->abandoned) {
        if (!fits(0, call->value, call->output.bytes)) {
            return false;
        }
        memcpy(call->output.memory, operand_bounced_at(session, &call->output), (size_t)call->value);
    }
    session->text_bytes = 0;
    end_call(session, call);
    return true;
}

static bool on_copy(struct session *session, const char *slot, const struct call *call, bool fetch) {
    int64_t offset = get64(slot, REPLY_OFFSET_AT);
    int64_t bytes = get64(slot, REPLY_VALUE_AT);
    int64_t place = get64(slot, REPLY_STAGING_OFFSET_AT);
    bool relay = (get32(slot, REPLY_FLAGS_AT) & REPLY_FLAG_RELAY) != 0;
    const struct operand *own = fetch ? &call->input : &call->output;
    if (!fits(offset, bytes, own->bytes) ||
        !fits(place, bytes, relay ? SESSION_LAYOUT_FILE_BYTES : CHANNEL_FILES_STAGING_BYTES)) {
        return false;
    }
    char *shared = (relay ? session->attachment.file : session->attachment.staging) + place;
    bool abandoned = call->request->abandoned;
    if (!abandoned && session->failure == COMMJOB_OK) {
        memcpy(fetch ? shared : own->memory + offset, fetch ? own->memory + offset : shared, (size_t)bytes);
    }
    submitter_notice(session, SUBMISSION_COPIED, 0, get64(slot, REPLY_COPY_AT), abandoned ? SUBMISSION_FLAG_FAILED : 0);
    return true;
}

static bool on_record(struct session *session, const char *slot) {
    int type = get16(slot, SLOT_TYPE_AT);
    if (type == SLOT_FRAGMENT) {
        return on_fragment(session, slot);
    }
    int number = get32(slot, REPLY_REQUEST_AT);
    struct call *call = number >= 0 && number < LIMITS_MAX_REQUESTS ? session->calls[number] : NULL;
    if (call == NULL) {
        return false;
    }
    if (type == REPLY_DONE) {
        return on_done(session, slot, call);
    }
    return (type == REPLY_FETCH || type == REPLY_DELIVER) && on_copy(session, slot, call, type == REPLY_FETCH);
}

static bool serve(struct session *session, int most) {
    int served = 0;
    const char *slot = NULL;
    for (; served < most && (slot = ready_slot(session)) != NULL; served++) {
        if (!on_record(session, slot)) {
            pulse_give_up(session, COMMJOB_ABORTED, "The sidecar has sent a reply that this client cannot understand.");
        }
        uint64_t taken = atomic_load_explicit(&session->taken, memory_order_relaxed) + 1;
        atomic_store_explicit(&session->taken, taken, memory_order_relaxed);
        atomic_store_explicit(word64(session->attachment.file, SESSION_LAYOUT_REPLIES_CONSUMED_AT), taken,
                              memory_order_release);
    }
    return served > 0;
}

bool receiver_poll(struct session *session) {
    if (!receiver_has_replies(session) || pthread_mutex_trylock(&session->serve_lock) != 0) {
        return false;
    }
    bool worked = serve(session, BATCH);
    pthread_mutex_unlock(&session->serve_lock);
    if (worked) {
        waiters_wake_all(session);
    }
    return worked;
}

void receiver_end_all_if_failed(struct session *session) {
    if (session->failure == COMMJOB_OK) {
        return;
    }
    pthread_mutex_lock(&session->serve_lock);
    serve(session, SESSION_LAYOUT_REPLY_SLOTS);
    // Whoever takes this lock later sees the failure, and submits nothing.
    pthread_mutex_lock(&session->submit_lock);
    int numbers = session->numbers_made;
    pthread_mutex_unlock(&session->submit_lock);
    for (int number = 0; number < numbers; number++) {
        struct call *call = session->calls[number];
        if (call != NULL) {
            call->error = session->failure;
            call->message = strdup(session->failure_text);
            end_call(session, call);
        }
    }
    pthread_mutex_unlock(&session->serve_lock);
    shutdown(session->attachment.socket, SHUT_RDWR);
    waiters_wake_all(session);
}
