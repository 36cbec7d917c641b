#include "channel/health.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/clock.h"
#include "channel/fields.h"

// A longer gap between two checks means that this process was paused, which says nothing about the sidecar.
#define MAX_CHECK_GAP_NS (500 * NS_PER_MS)

void health_init(struct health *health, const struct connection *connection, const commjob_pod *pod) {
    *health = (struct health){.connection = connection, .pod = pod, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void health_fail(struct health *health, int error, const char *message) {
    pthread_mutex_lock(&health->lock);
    if (health->error == COMMJOB_OK) {
        (void)snprintf(health->message, sizeof health->message, "%s", message);
        health->error = error;
    }
    pthread_mutex_unlock(&health->lock);
}

void health_sidecar_lost(struct health *health, const char *how) {
    char text[LIMITS_MAX_TEXT_BYTES + 1] = {0};
    int bytes = connection_header(health->connection, SESSION_LAYOUT_CLOSE_REASON_BYTES_AT);
    if (bytes > 0) {
        memcpy(text, health->connection->file + SESSION_LAYOUT_CLOSE_REASON_AT,
               (size_t)min64(bytes, LIMITS_MAX_TEXT_BYTES));
    } else {
        const commjob_pod *pod = health->pod;
        (void)snprintf(text, sizeof text, "The sidecar of pod %s on node %s %s.", pod->name, pod->node, how);
    }
    health_fail(health, bytes > 0 ? COMMJOB_ABORTED : COMMJOB_NO_SIDECAR, text);
}

void health_check_heartbeat(struct health *health) {
    int timeout_ms = connection_header(health->connection, SESSION_LAYOUT_HEARTBEAT_TIMEOUT_MS_AT);
    pthread_mutex_lock(&health->lock);
    int64_t checked_ns = now_ns();
    int64_t gap_ns = min64(checked_ns - health->checked_ns, MAX_CHECK_GAP_NS);
    uint64_t heartbeat = atomic_load(word64(health->connection->file, SESSION_LAYOUT_HEARTBEAT_AT));
    health->silent_ns = heartbeat == health->heartbeat ? health->silent_ns + gap_ns : 0;
    health->heartbeat = heartbeat;
    health->checked_ns = checked_ns;
    bool timed_out = health->silent_ns >= timeout_ms * NS_PER_MS;
    pthread_mutex_unlock(&health->lock);
    if (timed_out) {
        char how[64];
        (void)snprintf(how, sizeof how, "has shown no sign of life for %g s", timeout_ms / 1000.0);
        health_sidecar_lost(health, how);
    }
}
