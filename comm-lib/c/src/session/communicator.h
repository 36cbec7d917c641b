// A group of ranks whose calls match only each other.
#pragma once

#include "mailbox/mailboxes.h"
#include "session/session.h"

struct communicator {
    struct object object;
    struct session *session;
    int handle; // The sidecar's number for it.
    int rank;
    commjob_group group;
    struct mailboxes mailboxes;
    _Atomic int64_t timeout_ms;
};

// Returns a new reference, or NULL for COMMJOB_CLOSED.
struct communicator *communicator_acquire(commjob_comm handle);

// Makes a communicator whose members were agreed in the parent's last collective.
int communicator_derive(commjob_comm parent, commjob_group group, commjob_comm *result);
