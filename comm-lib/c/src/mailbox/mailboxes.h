// Finishes a communicator's small collectives among the ranks of a pod. io.commjob.channel.MailboxLayout has the rules.
#pragma once

#include "progress/waiter.h"

struct mailboxes {
    char *file; // NULL if the communicator has none.
    int rank;
    int ranks;
    int capacity;

    atomic_flag in_use; // Guards the fields below.
    uint64_t rounds;
    uint64_t next_spin_round;
    int64_t finished;
    uint64_t heartbeat;
    int64_t heartbeat_ns;
};

// Takes the sidecar's reply to the communicator's creation. The struct must be zeroed.
int mailboxes_open(struct mailboxes *mailboxes, const struct connection *connection, const struct call *created,
                   int rank, int ranks);
void mailboxes_close(struct mailboxes *mailboxes);

// Returns whether it has finished the collective. If not, the caller submits it to the sidecar.
bool mailboxes_try(struct mailboxes *mailboxes, struct waiter *waiter, const struct call *call);
