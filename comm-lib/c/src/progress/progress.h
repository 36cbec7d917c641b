// Decides who polls a session: the app's threads while they wait, and otherwise a thread that starts on first need.
#pragma once

#include "progress/waiter.h"

struct progress {
    struct waiter *waiter;
    pthread_mutex_t lock;
    pthread_cond_t needed;
    pthread_t thread;
    bool has_thread;
    atomic_int background_requests;
    atomic_int waiting_threads;
};

void progress_init(struct progress *progress, struct waiter *waiter);

// Waits in a thread of the app. The progress thread pauses meanwhile.
bool progress_wait(struct progress *progress, struct condition condition, int64_t deadline_ns);

// Starts the progress thread, unless it runs already. It polls while any background request is counted.
int progress_start(struct progress *progress);
void progress_add_request(struct progress *progress);
void progress_remove_request(struct progress *progress);

// Call it once the session has failed.
void progress_stop(struct progress *progress);
