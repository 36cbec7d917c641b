// The parts of one session. A thread takes the world's lock first, then the receiver's, then the submitter's.
#pragma once

#include "channel/roster.h"
#include "progress/progress.h"
#include "progress/watch_queue.h"

struct session {
    struct object object;
    struct connection connection;
    struct roster roster;
    struct health health;
    struct submitter submitter;
    struct receiver receiver;
    struct waiter waiter;
    struct progress progress;
    struct watch_queue watch_queue;

    pthread_mutex_t world_lock;
    commjob_comm world;
};

// The caller must release the new session, even after an error.
int session_connect(const char *directory, int attempt, int rank, struct session **connected);

// Fails the calls in flight and the waits, and stops the progress thread.
void session_disconnect(struct session *session);

// Returns a new reference, or NULL for COMMJOB_CLOSED.
struct session *session_acquire(commjob_session handle);
