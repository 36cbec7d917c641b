// A group's message space.
#pragma once

#include "session.h"

struct communicator {
    struct object object;
    struct session *session;
    int handle; // The sidecar's number for it.
    int rank;
    commjob_group group;
    _Atomic int64_t timeout_ms;
};

// Returns NULL for COMMJOB_CLOSED. communicator_release() follows.
struct communicator *communicator_acquire(commjob_comm handle);
void communicator_release(struct communicator *communicator);

// Makes a communicator on which the parent's last collective has agreed.
int communicator_derive(commjob_comm parent, commjob_group group, commjob_comm *result);
