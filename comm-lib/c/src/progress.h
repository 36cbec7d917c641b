// Who serves a session: the app's threads while they wait, and otherwise a thread that starts on first need.
#pragma once

#include "waiters.h"

// Waits in a thread of the app. The progress thread stands back meanwhile.
bool progress_await(struct session *session, struct condition condition, int64_t deadline_ns);

// Makes sure that there is a progress thread.
int progress_start(struct session *session);

// Has that thread serve the session until the request ends. Both are called under serve_lock.
void progress_adopt(struct request *request);
void progress_disown(struct request *request);

// Once the session has failed.
void progress_stop(struct session *session);
