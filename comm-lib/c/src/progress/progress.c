#include "progress/progress.h"

#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

void progress_init(struct progress *progress, struct waiter *waiter) {
    *progress =
        (struct progress){.waiter = waiter, .lock = PTHREAD_MUTEX_INITIALIZER, .needed = PTHREAD_COND_INITIALIZER};
}

static bool is_idle(const void *subject) {
    const struct progress *progress = subject;
    return progress->background_requests == 0 || progress->waiting_threads > 0;
}

static void *run(void *argument) {
    struct progress *progress = argument;
    pthread_mutex_lock(&progress->lock);
    while (progress->has_thread) {
        if (is_idle(progress)) {
            pthread_cond_wait(&progress->needed, &progress->lock);
        } else {
            pthread_mutex_unlock(&progress->lock);
            // It sleeps at once: the app may need the core.
            waiter_wait(progress->waiter, (struct condition){is_idle, progress}, NO_DEADLINE, 0);
            pthread_mutex_lock(&progress->lock);
        }
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

static void wake_if_needed(struct progress *progress) {
    if (!is_idle(progress)) {
        pthread_mutex_lock(&progress->lock);
        pthread_cond_signal(&progress->needed);
        pthread_mutex_unlock(&progress->lock);
    }
}

bool progress_wait(struct progress *progress, struct condition condition, int64_t deadline_ns) {
    progress->waiting_threads++;
    bool held = waiter_wait(progress->waiter, condition, deadline_ns, WAITER_POLL_NS);
    progress->waiting_threads--;
    wake_if_needed(progress);
    return held;
}

// The thread blocks all signals, so that they reach the app's own threads.
static int start_thread(struct progress *progress) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&progress->thread, NULL, run, progress);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0) {
        return FAIL(COMMJOB_LIMIT, "Cannot start the progress thread for async calls (%s).", strerror(error));
    }
    pthread_setname_np(progress->thread, "commjob");
    progress->has_thread = true;
    return COMMJOB_OK;
}

int progress_start(struct progress *progress) {
    pthread_mutex_lock(&progress->lock);
    bool missing = !progress->has_thread && progress->waiter->health->error == COMMJOB_OK;
    int result = missing ? start_thread(progress) : COMMJOB_OK;
    pthread_mutex_unlock(&progress->lock);
    return result;
}

void progress_add_request(struct progress *progress) {
    progress->background_requests++;
    wake_if_needed(progress);
}

void progress_remove_request(struct progress *progress) {
    progress->background_requests--;
}

void progress_stop(struct progress *progress) {
    pthread_mutex_lock(&progress->lock);
    bool running = progress->has_thread;
    progress->has_thread = false;
    pthread_cond_signal(&progress->needed);
    pthread_mutex_unlock(&progress->lock);
    if (running) {
        pthread_join(progress->thread, NULL);
    }
}
