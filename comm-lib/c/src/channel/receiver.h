// Reads the reply ring: completes calls, and makes the copies that the sidecar asks for. Any thread may poll it.
#pragma once

#include "channel/submitter.h"

struct receiver {
    const struct connection *connection;
    struct health *health;
    struct submitter *submitter;
    pthread_mutex_t lock;
    _Atomic uint64_t consumed;
    int pod_ranks;
    char **staging; // Each of the pod's ranks' staging space, mapped on first use.
    size_t text_bytes;
    char text[LIMITS_MAX_TEXT_BYTES]; // The error message of the next reply.
};

int receiver_init(struct receiver *receiver, struct submitter *submitter, int pod_ranks);
void receiver_free(struct receiver *receiver);

// Returns whether it handled a reply. It never waits.
bool receiver_poll(struct receiver *receiver);

bool receiver_has_replies(struct receiver *receiver);

// Once the session has failed: handles the last replies, fails the remaining calls, and shuts the socket down.
void receiver_fail_all(struct receiver *receiver);
