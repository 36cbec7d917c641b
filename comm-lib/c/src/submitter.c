#include "submitter.h"

#include <sched.h>
#include <sys/socket.h>

#include "deadline.h"
#include "failure.h"
#include "fields.h"
#include "pulse.h"

// The last few request numbers are kept for the calls that free things.
#define ORDINARY_CALLS 16000
#define YIELDS 200
#define PAUSE_NS 100000

static void wake_sidecar(struct session *session) {
    _Atomic uint32_t *asleep = word32(session->attachment.file, SESSION_LAYOUT_SIDECAR_ASLEEP_AT);
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load(asleep) != 0 && atomic_exchange(asleep, 0) != 0) {
        // If this fails, the next sleeper finds the end of the stream, and reports it with its cause.
        (void)send(session->attachment.socket, "", 1, MSG_NOSIGNAL);
    }
}

static bool has_room(struct session *session) {
    if (session->written - session->known_taken >= SESSION_LAYOUT_SUBMISSION_SLOTS) {
        session->known_taken = atomic_load(word64(session->attachment.file, SESSION_LAYOUT_SUBMISSIONS_CONSUMED_AT));
    }
    return session->written - session->known_taken < SESSION_LAYOUT_SUBMISSION_SLOTS;
}

// Returns NULL if the session has failed. Only the sidecar's death or freeze keeps this ring full.
static char *next_slot(struct session *session) {
    for (int tries = 0; session->failure == COMMJOB_OK; tries += tries < YIELDS) {
        if (has_room(session)) {
            return session->attachment.file + SESSION_LAYOUT_SUBMISSIONS_AT +
                   session->written % SESSION_LAYOUT_SUBMISSION_SLOTS * SLOT_BYTES;
        }
        wake_sidecar(session);
        if (tries < YIELDS) {
            sched_yield();
        } else {
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
            pulse_check(session);
        }
    }
    return NULL;
}

static void publish(struct session *session, char *slot, int type) {
    put16(slot, SLOT_TYPE_AT, type);
    atomic_store_explicit(word32(slot, SLOT_STAMP_AT), (uint32_t)++session->written, memory_order_release);
}

static void send_fragments(struct session *session, struct attached attached) {
    char *slot = NULL;
    for (size_t sent = 0; sent < attached.bytes && (slot = next_slot(session)) != NULL;) {
        int64_t bytes = smaller(SLOT_MAX_FRAGMENT_BYTES, (int64_t)(attached.bytes - sent));
        put16(slot, SLOT_FRAGMENT_BYTES_AT, bytes);
        memcpy(slot + SLOT_FRAGMENT_AT, (const char *)attached.data + sent, (size_t)bytes);
        publish(session, slot, SLOT_FRAGMENT);
        sent += (size_t)bytes;
    }
}

static bool try_bounce(struct session *session, struct operand *operand) {
    int64_t offset = operand_is_streamed(operand) && operand->bytes <= LIMITS_MAX_BOUNCE_BYTES
                         ? bounce_take(&session->bounce, operand->bytes)
                         : -1;
    if (offset >= 0) {
        operand->lease = SUBMISSION_BOUNCE;
        operand->offset = offset;
    }
    return offset >= 0;
}

static void write_operand(char *at, const struct operand *operand) {
    put64(at, SUBMISSION_OPERAND_LEASE_AT, operand->lease);
    put64(at, SUBMISSION_OPERAND_OFFSET_AT, operand->offset);
    put64(at, SUBMISSION_OPERAND_BYTES_AT, operand->bytes);
}

static void write_call(char *slot, const struct call *call) {
    put32(slot, SUBMISSION_REQUEST_AT, call->number);
    put32(slot, SUBMISSION_COMMUNICATOR_AT, call->communicator);
    put8(slot, SUBMISSION_KIND_AT, call->kind);
    put8(slot, SUBMISSION_ELEMENT_AT, call->element);
    put8(slot, SUBMISSION_OPERATOR_AT, call->op);
    put8(slot, SUBMISSION_FLAGS_AT, call->flags);
    put32(slot, SUBMISSION_PEER_AT, call->peer);
    put32(slot, SUBMISSION_TAG_AT, call->tag);
    put64(slot, SUBMISSION_TIMEOUT_MS_AT, call->timeout_ms);
    put64(slot, SUBMISSION_VALUE_AT, call->value);
    write_operand(slot + SUBMISSION_INPUT_AT, &call->input);
    write_operand(slot + SUBMISSION_OUTPUT_AT, &call->output);
}

static bool frees_something(int type) {
    return type == SUBMISSION_FREE || type == SUBMISSION_RELEASE || type == SUBMISSION_CLOSE || type == SUBMISSION_PING;
}

static int submit_locked(struct session *session, struct call *call) {
    if (session->numbers_made - session->free_count >=
        (frees_something(call->type) ? LIMITS_MAX_REQUESTS : ORDINARY_CALLS)) {
        return FAIL(COMMJOB_LIMIT, "This session has reached its limit of %d calls under way.", ORDINARY_CALLS);
    }
    send_fragments(session, call->attached[0]);
    send_fragments(session, call->attached[1]);
    char *slot = next_slot(session);
    if (slot == NULL) {
        return pulse_result(session);
    }
    if (try_bounce(session, &call->input)) {
        memcpy(operand_bounced_at(session, &call->input), call->input.memory, (size_t)call->input.bytes);
    }
    if (!call->output_has_gaps) {
        try_bounce(session, &call->output);
    }
    call->number = session->free_count > 0 ? session->free_numbers[--session->free_count] : session->numbers_made++;
    call->pending = true;
    write_call(slot, call);
    atomic_store_explicit(&session->calls[call->number], call, memory_order_release);
    publish(session, slot, call->type);
    wake_sidecar(session);
    return COMMJOB_OK;
}

int submitter_submit(struct session *session, struct call *call) {
    pthread_mutex_lock(&session->submit_lock);
    int result = submit_locked(session, call);
    pthread_mutex_unlock(&session->submit_lock);
    return result;
}

void submitter_notice(struct session *session, int type, int request, int64_t value, int flags) {
    pthread_mutex_lock(&session->submit_lock);
    char *slot = next_slot(session);
    if (slot != NULL) {
        put32(slot, SUBMISSION_REQUEST_AT, request);
        put64(slot, SUBMISSION_VALUE_AT, value);
        put8(slot, SUBMISSION_FLAGS_AT, flags);
        publish(session, slot, type);
        wake_sidecar(session);
    }
    pthread_mutex_unlock(&session->submit_lock);
}

static void unbounce(struct session *session, const struct operand *operand) {
    if (operand_is_bounced(operand)) {
        bounce_give_back(&session->bounce, operand->offset, operand->bytes);
    }
}

void submitter_retire(struct session *session, struct call *call) {
    pthread_mutex_lock(&session->submit_lock);
    if (!call->quarantined) {
        unbounce(session, &call->input);
        unbounce(session, &call->output);
    }
    call->pending = false;
    atomic_store_explicit(&session->calls[call->number], NULL, memory_order_relaxed);
    session->free_numbers[session->free_count++] = (uint16_t)call->number;
    pthread_mutex_unlock(&session->submit_lock);
}
