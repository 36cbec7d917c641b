#include "mailbox/mailboxes.h"

#include <sched.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/copy.h"
#include "base/reduction.h"
#include "channel/call_log.h"
#include "channel/fields.h"
#include "mailbox/plan.h"

static size_t mailbox_bytes(const struct mailboxes *mailboxes) {
    return MAILBOX_LAYOUT_MAILBOX_HEADER_BYTES + (size_t)mailboxes->capacity;
}

static size_t rank_bytes(const struct mailboxes *mailboxes) {
    return MAILBOX_LAYOUT_RANK_HEADER_BYTES + 2 * mailbox_bytes(mailboxes);
}

static size_t rank_at(const struct mailboxes *mailboxes, int rank) {
    return MAILBOX_LAYOUT_RANKS_AT + (size_t)rank * rank_bytes(mailboxes);
}

// A rank's mailbox for the current round.
static char *mailbox_of(const struct mailboxes *mailboxes, int rank) {
    return mailboxes->file + rank_at(mailboxes, rank) + MAILBOX_LAYOUT_RANK_HEADER_BYTES +
           mailboxes->rounds % 2 * mailbox_bytes(mailboxes);
}

int mailboxes_open(struct mailboxes *mailboxes, const struct connection *connection, const struct call *created,
                   int rank, int ranks) {
    mailboxes->rank = rank;
    mailboxes->ranks = ranks;
    mailboxes->capacity = created->tag;
    mailboxes->heartbeat_ns = now_ns();
    return created->peer == 0 ? COMMJOB_OK
                              : connection_map(connection, CHANNEL_FILES_MAILBOXES_PREFIX, created->peer,
                                               rank_at(mailboxes, ranks), &mailboxes->file);
}

void mailboxes_close(struct mailboxes *mailboxes) {
    if (mailboxes->file != NULL) {
        munmap(mailboxes->file, rank_at(mailboxes, mailboxes->ranks));
    }
}

static bool is_closed(const struct mailboxes *mailboxes) {
    return atomic_load_explicit(word32(mailboxes->file, MAILBOX_LAYOUT_CLOSED_AT), memory_order_acquire) != 0;
}

static bool sidecar_is_alive(struct mailboxes *mailboxes, const struct waiter *waiter, int64_t at_ns) {
    uint64_t heartbeat = atomic_load(word64(waiter->connection->file, SESSION_LAYOUT_HEARTBEAT_AT));
    if (heartbeat != mailboxes->heartbeat) {
        mailboxes->heartbeat = heartbeat;
        mailboxes->heartbeat_ns = at_ns;
    }
    return waiter->health->error == COMMJOB_OK && at_ns - mailboxes->heartbeat_ns < MAILBOX_LAYOUT_MAX_SILENCE_NS;
}

// Returns the arrivals that it saw last.
static uint64_t spin(struct mailboxes *mailboxes, uint64_t seen, uint64_t complete) {
    if (seen == complete || complete - seen > ((uint64_t)mailboxes->ranks + 2) / 4 ||
        mailboxes->rounds < mailboxes->next_spin_round) {
        return seen;
    }
    for (int64_t until_ns = now_ns() + MAILBOX_LAYOUT_SPIN_NS; seen < complete && now_ns() < until_ns;) {
        seen = atomic_load(word64(mailboxes->file, MAILBOX_LAYOUT_ARRIVALS_AT));
    }
    if (seen < complete) {
        mailboxes->next_spin_round = mailboxes->rounds + MAILBOX_LAYOUT_ROUNDS_WITHOUT_SPIN;
    }
    return seen;
}

// Arrives, and polls for the other ranks. Returns false if it has withdrawn.
static bool meet(struct mailboxes *mailboxes, struct waiter *waiter, int64_t start_ns) {
    _Atomic uint64_t *arrivals = word64(mailboxes->file, MAILBOX_LAYOUT_ARRIVALS_AT);
    uint64_t complete = (mailboxes->rounds + 1) * (uint64_t)mailboxes->ranks;
    uint64_t seen = spin(mailboxes, atomic_fetch_add(arrivals, 1) + 1, complete);
    int64_t allowed_ns = seen < complete ? waiter_polling_allowance(waiter, WAITER_POLL_NS, start_ns) : 0;
    int64_t polled_ns = 0;
    while (seen < complete) {
        if (polled_ns < allowed_ns && !is_closed(mailboxes)) {
            waiter_run_idle_task(waiter, polled_ns);
            sched_yield();
            seen = atomic_load(arrivals);
            polled_ns = seen < complete ? now_ns() - start_ns : polled_ns;
        } else if (atomic_compare_exchange_strong(arrivals, &seen, seen - 1)) {
            waiter_charge_polling(waiter, polled_ns);
            return false;
        }
    }
    return true;
}

static bool all_match(const struct mailboxes *mailboxes, uint64_t signature) {
    for (int rank = 0; rank < mailboxes->ranks; rank++) {
        if ((uint64_t)get64(mailbox_of(mailboxes, rank), MAILBOX_LAYOUT_SIGNATURE_AT) != signature) {
            return false;
        }
    }
    return true;
}

static void write_output(const struct mailboxes *mailboxes, const struct call *call, const struct plan *plan) {
    const char *first = mailbox_of(mailboxes, 0) + MAILBOX_LAYOUT_INPUT_AT + plan->input_offset;
    size_t stride = rank_bytes(mailboxes);
    size_t block = (size_t)plan->block_bytes;
    switch (plan->action) {
    case PLAN_NOTHING:
        break;
    case PLAN_COPY_FROM_ROOT:
        copy_payload(call->output.memory, first + (size_t)call->peer * stride, block);
        break;
    case PLAN_COPY_FROM_ALL:
        for (size_t rank = 0; rank < (size_t)mailboxes->ranks; rank++) {
            copy_payload(call->output.memory + rank * block, first + rank * stride, block);
        }
        break;
    case PLAN_REDUCE:
        reduction_run(&(struct reduction){(commjob_type)call->element, (commjob_op)call->op, first, stride,
                                          mailboxes->ranks, call->output.memory, block});
    }
}

static bool run(struct mailboxes *mailboxes, struct waiter *waiter, const struct call *call, const struct plan *plan) {
    int64_t start_ns = now_ns();
    if (!sidecar_is_alive(mailboxes, waiter, start_ns)) {
        return false;
    }
    char *own = mailbox_of(mailboxes, mailboxes->rank);
    put64(own, MAILBOX_LAYOUT_SIGNATURE_AT, (int64_t)plan->signature);
    if (call->input.bytes > 0) {
        copy_payload(own + MAILBOX_LAYOUT_INPUT_AT, call->input.memory, (size_t)call->input.bytes);
    }
    if (!meet(mailboxes, waiter, start_ns)) {
        return false;
    }
    bool matched = all_match(mailboxes, plan->signature);
    if (matched) {
        write_output(mailboxes, call, plan);
        call_log_add(waiter->receiver->submitter, call, mailboxes->finished, start_ns, now_ns());
        put64(mailboxes->file, rank_at(mailboxes, mailboxes->rank) + MAILBOX_LAYOUT_FINISHED_AT, ++mailboxes->finished);
    }
    mailboxes->rounds++;
    return matched;
}

bool mailboxes_try(struct mailboxes *mailboxes, struct waiter *waiter, const struct call *call) {
    struct plan plan;
    if (mailboxes->file == NULL || waiter->receiver->submitter->mailbox_blockers > 0 || is_closed(mailboxes) ||
        !plan_call(call, mailboxes->rank, mailboxes->ranks, mailboxes->capacity, &plan) ||
        atomic_flag_test_and_set(&mailboxes->in_use)) {
        return false;
    }
    bool finished = run(mailboxes, waiter, call, &plan);
    atomic_flag_clear_explicit(&mailboxes->in_use, memory_order_release);
    return finished;
}
