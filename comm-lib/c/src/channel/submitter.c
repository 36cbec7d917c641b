#include "channel/submitter.h"

#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/copy.h"
#include "base/error.h"
#include "channel/fields.h"

#define MAX_YIELDS 200
#define PAUSE_NS 100000

void submitter_init(struct submitter *submitter, const struct connection *connection, struct health *health) {
    submitter->connection = connection;
    submitter->health = health;
    pthread_mutex_init(&submitter->lock, NULL);
}

static void wake_sidecar(struct submitter *submitter) {
    _Atomic uint32_t *asleep = word32(submitter->connection->file, SESSION_LAYOUT_SIDECAR_ASLEEP_AT);
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load(asleep) != 0 && atomic_exchange(asleep, 0) != 0) {
        // It fails only if the pipe is full, and then the sidecar wakes anyway.
        (void)!write(submitter->connection->doorbell, "", 1);
    }
}

static bool has_room(struct submitter *submitter) {
    if (submitter->written - submitter->consumed >= SESSION_LAYOUT_SUBMISSION_SLOTS) {
        submitter->consumed = atomic_load(word64(submitter->connection->file, SESSION_LAYOUT_SUBMISSIONS_CONSUMED_AT));
    }
    return submitter->written - submitter->consumed < SESSION_LAYOUT_SUBMISSION_SLOTS;
}

// Returns NULL if the session has failed. The ring stays full only if the sidecar is dead or frozen.
static char *next_slot(struct submitter *submitter) {
    for (int tries = 0; submitter->health->error == COMMJOB_OK; tries += tries < MAX_YIELDS) {
        if (has_room(submitter)) {
            return submitter->connection->file + SESSION_LAYOUT_SUBMISSIONS_AT +
                   submitter->written % SESSION_LAYOUT_SUBMISSION_SLOTS * SLOT_BYTES;
        }
        wake_sidecar(submitter);
        if (tries < MAX_YIELDS) {
            sched_yield();
        } else {
            nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
            health_check_heartbeat(submitter->health);
        }
    }
    return NULL;
}

static void publish(struct submitter *submitter, char *slot, int type) {
    put16(slot, SLOT_TYPE_AT, type);
    atomic_store_explicit(word32(slot, SLOT_STAMP_AT), (uint32_t)++submitter->written, memory_order_release);
}

static void send_fragments(struct submitter *submitter, struct payload payload) {
    char *slot = NULL;
    for (size_t sent = 0; sent < payload.bytes && (slot = next_slot(submitter)) != NULL;) {
        int64_t bytes = min64(SLOT_MAX_FRAGMENT_BYTES, (int64_t)(payload.bytes - sent));
        put16(slot, SLOT_FRAGMENT_BYTES_AT, bytes);
        memcpy(slot + SLOT_FRAGMENT_AT, (const char *)payload.data + sent, (size_t)bytes);
        publish(submitter, slot, SLOT_FRAGMENT);
        sent += (size_t)bytes;
    }
}

static bool try_bounce(struct submitter *submitter, struct operand *operand) {
    int64_t offset = operand_is_streamed(operand) && operand->bytes <= LIMITS_MAX_BOUNCE_BYTES
                         ? bounce_allocate(&submitter->bounce, operand->bytes)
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

static bool is_cleanup(int type) {
    return type == SUBMISSION_FREE || type == SUBMISSION_RELEASE || type == SUBMISSION_CLOSE || type == SUBMISSION_PING;
}

static int submit_locked(struct submitter *submitter, struct call *call) {
    if (submitter->next_number - submitter->free_count >=
        (is_cleanup(call->type) ? LIMITS_MAX_REQUESTS : LIMITS_MAX_CALLS)) {
        return FAIL(COMMJOB_LIMIT, "This session has reached its limit of %d calls in flight.", LIMITS_MAX_CALLS);
    }
    send_fragments(submitter, call->payload[0]);
    send_fragments(submitter, call->payload[1]);
    char *slot = next_slot(submitter);
    if (slot == NULL) {
        return FAIL(submitter->health->error, "%s", submitter->health->message);
    }
    if (try_bounce(submitter, &call->input)) {
        copy_payload(operand_bounced_at(submitter->connection, &call->input), call->input.memory,
                     (size_t)call->input.bytes);
    }
    if (!call->output_has_gaps) {
        try_bounce(submitter, &call->output);
    }
    call->number =
        submitter->free_count > 0 ? submitter->free_numbers[--submitter->free_count] : submitter->next_number++;
    call->in_flight = true;
    if (call->type == SUBMISSION_COLLECTIVE) {
        submitter->mailbox_blockers++;
    }
    write_call(slot, call);
    atomic_store_explicit(&submitter->calls[call->number], call, memory_order_release);
    publish(submitter, slot, call->type);
    wake_sidecar(submitter);
    return COMMJOB_OK;
}

int submitter_submit(struct submitter *submitter, struct call *call) {
    pthread_mutex_lock(&submitter->lock);
    int result = submit_locked(submitter, call);
    pthread_mutex_unlock(&submitter->lock);
    return result;
}

void submitter_notify(struct submitter *submitter, int type, int request, int64_t value, int flags) {
    pthread_mutex_lock(&submitter->lock);
    char *slot = next_slot(submitter);
    if (slot != NULL) {
        put32(slot, SUBMISSION_REQUEST_AT, request);
        put64(slot, SUBMISSION_VALUE_AT, value);
        put8(slot, SUBMISSION_FLAGS_AT, flags);
        publish(submitter, slot, type);
        wake_sidecar(submitter);
    }
    pthread_mutex_unlock(&submitter->lock);
}

static void free_bounce_space(struct submitter *submitter, const struct operand *operand) {
    if (operand_is_bounced(operand)) {
        bounce_free(&submitter->bounce, operand->offset, operand->bytes);
    }
}

void submitter_retire(struct submitter *submitter, struct call *call) {
    pthread_mutex_lock(&submitter->lock);
    if (!call->quarantined) {
        free_bounce_space(submitter, &call->input);
        free_bounce_space(submitter, &call->output);
    }
    submitter->mailbox_blockers += call->quarantined - (call->type == SUBMISSION_COLLECTIVE);
    call->in_flight = false;
    atomic_store_explicit(&submitter->calls[call->number], NULL, memory_order_relaxed);
    submitter->free_numbers[submitter->free_count++] = (uint16_t)call->number;
    pthread_mutex_unlock(&submitter->lock);
}
