// How threads wait for a session: yield, then sleep, serving the reply ring meanwhile. One sleeper watches the
// socket, and the others wait until something has happened.
#pragma once

#include "session.h"

struct condition {
    bool (*holds)(const void *subject);
    const void *subject;
};

// Returns whether the condition came to hold before the deadline. It sleeps after awake_ns without work.
bool waiters_await(struct session *session, struct condition condition, int64_t deadline_ns, int64_t awake_ns);

// Has the sleepers look at their conditions again.
void waiters_wake_all(struct session *session);
