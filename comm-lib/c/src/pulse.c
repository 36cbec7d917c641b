#include "pulse.h"

#include <stdio.h>

#include "deadline.h"
#include "failure.h"
#include "fields.h"

// A longer gap between two looks means that this process stood still, which proves nothing about the other.
#define LONGEST_GAP_NS (500 * NS_PER_MS)

void pulse_give_up(struct session *session, int code, const char *text) {
    pthread_mutex_lock(&session->wait_lock);
    if (session->failure == COMMJOB_OK) {
        (void)snprintf(session->failure_text, sizeof session->failure_text, "%s", text);
        session->failure = code;
    }
    pthread_mutex_unlock(&session->wait_lock);
}

void pulse_sidecar_lost(struct session *session, const char *how) {
    char text[LIMITS_MAX_TEXT_BYTES + 1] = {0};
    int bytes = attachment_header(&session->attachment, SESSION_LAYOUT_CLOSE_REASON_BYTES_AT);
    if (bytes > 0) {
        memcpy(text, session->attachment.file + SESSION_LAYOUT_CLOSE_REASON_AT,
               (size_t)smaller(bytes, LIMITS_MAX_TEXT_BYTES));
    } else {
        const commjob_pod *pod = session->roster.own_pod;
        (void)snprintf(text, sizeof text, "The sidecar of pod %s on node %s %s.", pod->name, pod->node, how);
    }
    pulse_give_up(session, bytes > 0 ? COMMJOB_ABORTED : COMMJOB_NO_SIDECAR, text);
}

void pulse_check(struct session *session) {
    int limit_ms = attachment_header(&session->attachment, SESSION_LAYOUT_HEARTBEAT_TIMEOUT_MS_AT);
    struct pulse *pulse = &session->pulse;
    pthread_mutex_lock(&session->wait_lock);
    int64_t looked_ns = now_ns();
    uint64_t beat = atomic_load(word64(session->attachment.file, SESSION_LAYOUT_HEARTBEAT_AT));
    pulse->still_ns = beat == pulse->beat ? pulse->still_ns + smaller(looked_ns - pulse->looked_ns, LONGEST_GAP_NS) : 0;
    pulse->beat = beat;
    pulse->looked_ns = looked_ns;
    bool stopped = pulse->still_ns >= limit_ms * NS_PER_MS;
    pthread_mutex_unlock(&session->wait_lock);
    if (stopped) {
        char how[64];
        (void)snprintf(how, sizeof how, "has shown no sign of life for %g s", limit_ms / 1000.0);
        pulse_sidecar_lost(session, how);
    }
}

int pulse_result(struct session *session) {
    int code = session->failure;
    return code == COMMJOB_OK ? COMMJOB_OK : FAIL(code, "%s", session->failure_text);
}
