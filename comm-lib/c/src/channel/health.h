// Watches the sidecar's heartbeat, and keeps the first error that failed the session.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "channel.h"
#include "channel/connection.h"
#include "commjob.h"

struct health {
    const struct connection *connection;
    const commjob_pod *pod;
    pthread_mutex_t lock;
    uint64_t heartbeat;
    int64_t checked_ns;
    int64_t silent_ns;
    atomic_int error;
    char message[LIMITS_MAX_TEXT_BYTES + 1]; // Written once, before the error.
};

void health_init(struct health *health, const struct connection *connection, const commjob_pod *pod);

// The first error is kept. The next thread that waits then fails the calls in flight.
void health_fail(struct health *health, int error, const char *message);

// Fails the session with the sidecar's own reason for closing, if it wrote one.
void health_sidecar_lost(struct health *health, const char *how);

// Fails the session if the heartbeat has not changed within its timeout.
void health_check_heartbeat(struct health *health);
