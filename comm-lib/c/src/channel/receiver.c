#include "channel/receiver.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/copy.h"
#include "base/error.h"
#include "base/reduction.h"
#include "channel/fields.h"

#define MAX_REPLIES_PER_POLL 16

// The start of a longer output would leave the cache before the app reads it.
#define MIN_UNCACHED_OUTPUT_BYTES (8 << 20)

int receiver_init(struct receiver *receiver, struct submitter *submitter, int pod_ranks) {
    *receiver = (struct receiver){.connection = submitter->connection,
                                  .health = submitter->health,
                                  .submitter = submitter,
                                  .lock = PTHREAD_MUTEX_INITIALIZER};
    receiver->staging = (char **)calloc((size_t)pod_ranks, sizeof *receiver->staging);
    receiver->pod_ranks = receiver->staging == NULL ? 0 : pod_ranks;
    return receiver->staging == NULL ? NO_MEMORY() : COMMJOB_OK;
}

void receiver_free(struct receiver *receiver) {
    for (int rank = 0; rank < receiver->pod_ranks; rank++) {
        if (receiver->staging[rank] != NULL) {
            munmap(receiver->staging[rank], CHANNEL_FILES_STAGING_BYTES);
        }
    }
    free((void *)receiver->staging);
}

// Returns NULL once it has failed the session.
static char *staging_of(struct receiver *receiver, int rank) {
    if (receiver->staging[rank] == NULL) {
        int result = connection_map(receiver->connection, CHANNEL_FILES_ARENA_PREFIX, rank, CHANNEL_FILES_STAGING_BYTES,
                                    &receiver->staging[rank]);
        if (result != COMMJOB_OK) {
            health_fail(receiver->health, result, commjob_error_message());
        }
    }
    return receiver->staging[rank];
}

static char *ready_slot(struct receiver *receiver) {
    uint64_t consumed = atomic_load_explicit(&receiver->consumed, memory_order_relaxed);
    char *slot =
        receiver->connection->file + SESSION_LAYOUT_REPLIES_AT + consumed % SESSION_LAYOUT_REPLY_SLOTS * SLOT_BYTES;
    return atomic_load_explicit(word32(slot, SLOT_STAMP_AT), memory_order_acquire) == (uint32_t)(consumed + 1) ? slot
                                                                                                               : NULL;
}

bool receiver_has_replies(struct receiver *receiver) {
    return ready_slot(receiver) != NULL;
}

static bool fits(int64_t offset, int64_t bytes, int64_t size) {
    return offset >= 0 && bytes >= 0 && offset <= size - bytes;
}

static void complete(struct receiver *receiver, struct call *call) {
    submitter_retire(receiver->submitter, call);
    call->on_complete(call->owner);
}

// The on_ functions return false if the record is malformed.
static bool on_fragment(struct receiver *receiver, const char *slot) {
    int bytes = get16(slot, SLOT_FRAGMENT_BYTES_AT);
    if (!fits(0, bytes, SLOT_MAX_FRAGMENT_BYTES) ||
        !fits((int64_t)receiver->text_bytes, bytes, LIMITS_MAX_TEXT_BYTES)) {
        return false;
    }
    memcpy(receiver->text + receiver->text_bytes, slot + SLOT_FRAGMENT_AT, (size_t)bytes);
    receiver->text_bytes += (size_t)bytes;
    return true;
}

static bool on_done(struct receiver *receiver, const char *slot, struct call *call) {
    call->value = get64(slot, REPLY_VALUE_AT);
    call->offset = get64(slot, REPLY_OFFSET_AT);
    call->peer = get32(slot, REPLY_SOURCE_AT);
    call->tag = get32(slot, REPLY_TAG_AT);
    call->element = get32(slot, REPLY_ELEMENT_AT);
    call->quarantined = (get32(slot, REPLY_FLAGS_AT) & REPLY_FLAG_QUARANTINED) != 0;
    int error = get32(slot, REPLY_ERROR_AT);
    if (error != ERRORS_NONE) {
        call->error = error_from_sidecar(error);
        call->message = strndup(receiver->text, receiver->text_bytes);
    } else if (operand_is_bounced(&call->output) && !call->abandoned) {
        if (!fits(0, call->value, call->output.bytes)) {
            return false;
        }
        copy_payload(call->output.memory, operand_bounced_at(receiver->connection, &call->output), (size_t)call->value);
    }
    receiver->text_bytes = 0;
    complete(receiver, call);
    return true;
}

static void copy(const struct call *call, int type, char *shared, char *own, size_t bytes) {
    if (type == REPLY_FETCH) {
        copy_payload(shared, own, bytes);
    } else if (type == REPLY_COMBINE) {
        reduction_add((commjob_type)call->element, shared, own, bytes);
    } else if (call->output.bytes >= MIN_UNCACHED_OUTPUT_BYTES) {
        copy_past_cache(own, shared, bytes);
    } else {
        copy_payload(own, shared, bytes);
    }
}

static bool on_copy(struct receiver *receiver, const char *slot, const struct call *call, int type) {
    int64_t offset = get64(slot, REPLY_OFFSET_AT);
    int64_t bytes = get64(slot, REPLY_VALUE_AT);
    int64_t staging_offset = get64(slot, REPLY_STAGING_OFFSET_AT);
    bool relay = (get32(slot, REPLY_FLAGS_AT) & REPLY_FLAG_RELAY) != 0;
    const struct operand *own = type == REPLY_DELIVER ? &call->output : &call->input;
    int holder = get32(slot, REPLY_SOURCE_AT);
    if (!fits(holder, 1, receiver->pod_ranks) || !fits(offset, bytes, own->bytes) ||
        !fits(staging_offset, bytes, relay ? SESSION_LAYOUT_FILE_BYTES : CHANNEL_FILES_STAGING_BYTES)) {
        return false;
    }
    char *area = relay ? receiver->connection->file : staging_of(receiver, holder);
    bool abandoned = call->abandoned;
    if (area != NULL && !abandoned && receiver->health->error == COMMJOB_OK) {
        copy(call, type, area + staging_offset, own->memory + offset, (size_t)bytes);
    }
    submitter_notify(receiver->submitter, SUBMISSION_COPIED, 0, get64(slot, REPLY_COPY_AT),
                     abandoned ? SUBMISSION_FLAG_FAILED : 0);
    return true;
}

static bool on_record(struct receiver *receiver, const char *slot) {
    int type = get16(slot, SLOT_TYPE_AT);
    if (type == SLOT_FRAGMENT) {
        return on_fragment(receiver, slot);
    }
    int number = get32(slot, REPLY_REQUEST_AT);
    struct call *call = number >= 0 && number < LIMITS_MAX_REQUESTS ? receiver->submitter->calls[number] : NULL;
    if (call == NULL) {
        return false;
    }
    if (type == REPLY_DONE) {
        return on_done(receiver, slot, call);
    }
    bool offered = type == REPLY_COMBINE && (call->flags & SUBMISSION_FLAG_CAN_COMBINE) != 0;
    return (type == REPLY_FETCH || type == REPLY_DELIVER || offered) && on_copy(receiver, slot, call, type);
}

static bool handle_replies(struct receiver *receiver, int limit) {
    int handled = 0;
    const char *slot = NULL;
    for (; handled < limit && (slot = ready_slot(receiver)) != NULL; handled++) {
        if (!on_record(receiver, slot)) {
            health_fail(receiver->health, COMMJOB_ABORTED,
                        "The sidecar has sent a reply that this client cannot understand.");
        }
        uint64_t consumed = atomic_load_explicit(&receiver->consumed, memory_order_relaxed) + 1;
        atomic_store_explicit(&receiver->consumed, consumed, memory_order_relaxed);
        atomic_store_explicit(word64(receiver->connection->file, SESSION_LAYOUT_REPLIES_CONSUMED_AT), consumed,
                              memory_order_release);
    }
    return handled > 0;
}

bool receiver_poll(struct receiver *receiver) {
    if (!receiver_has_replies(receiver) || pthread_mutex_trylock(&receiver->lock) != 0) {
        return false;
    }
    bool worked = handle_replies(receiver, MAX_REPLIES_PER_POLL);
    pthread_mutex_unlock(&receiver->lock);
    return worked;
}

void receiver_fail_all(struct receiver *receiver) {
    pthread_mutex_lock(&receiver->lock);
    handle_replies(receiver, SESSION_LAYOUT_REPLY_SLOTS);
    // Whoever takes this lock later sees the failure, and submits nothing.
    pthread_mutex_lock(&receiver->submitter->lock);
    int numbers = receiver->submitter->next_number;
    pthread_mutex_unlock(&receiver->submitter->lock);
    for (int number = 0; number < numbers; number++) {
        struct call *call = receiver->submitter->calls[number];
        if (call != NULL) {
            call->error = receiver->health->error;
            call->message = strdup(receiver->health->message);
            complete(receiver, call);
        }
    }
    pthread_mutex_unlock(&receiver->lock);
    shutdown(receiver->connection->socket, SHUT_RDWR);
}
