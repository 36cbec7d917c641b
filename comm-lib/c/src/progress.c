#include "progress.h"

#include <signal.h>
#include <string.h>

#include "deadline.h"
#include "failure.h"
#include "pulse.h"

// Waking a sleeper costs tens of microseconds, so a wait that is likely to be short stays awake.
#define AWAKE_NS 200000

static bool is_unneeded(const void *subject) {
    const struct session *session = subject;
    return session->background_requests == 0 || session->waiting_threads > 0;
}

static void *run(void *argument) {
    struct session *session = argument;
    pthread_mutex_lock(&session->wait_lock);
    while (session->has_progress_thread) {
        if (is_unneeded(session)) {
            pthread_cond_wait(&session->progress_wanted, &session->wait_lock);
        } else {
            pthread_mutex_unlock(&session->wait_lock);
            // It sleeps at once: the app may need the core.
            waiters_await(session, (struct condition){is_unneeded, session}, NEVER, 0);
            pthread_mutex_lock(&session->wait_lock);
        }
    }
    pthread_mutex_unlock(&session->wait_lock);
    return NULL;
}

static void wake_if_needed(struct session *session) {
    if (!is_unneeded(session)) {
        pthread_mutex_lock(&session->wait_lock);
        pthread_cond_signal(&session->progress_wanted);
        pthread_mutex_unlock(&session->wait_lock);
    }
}

bool progress_await(struct session *session, struct condition condition, int64_t deadline_ns) {
    session->waiting_threads++;
    bool held = waiters_await(session, condition, deadline_ns, AWAKE_NS);
    session->waiting_threads--;
    wake_if_needed(session);
    return held;
}

// The app's signals are for its own threads.
static int start_deaf_thread(struct session *session) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&session->progress_thread, NULL, run, session);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0) {
        return FAIL(COMMJOB_LIMIT, "Cannot start the thread that moves async calls on (%s).", strerror(error));
    }
    pthread_setname_np(session->progress_thread, "commjob");
    session->has_progress_thread = true;
    return COMMJOB_OK;
}

int progress_start(struct session *session) {
    pthread_mutex_lock(&session->wait_lock);
    bool missing = !session->has_progress_thread && session->failure == COMMJOB_OK;
    int result = missing ? start_deaf_thread(session) : COMMJOB_OK;
    pthread_mutex_unlock(&session->wait_lock);
    return result;
}

void progress_adopt(struct request *request) {
    if (!request->in_background && request->unsettled > 0) {
        request->in_background = true;
        request->session->background_requests++;
        wake_if_needed(request->session);
    }
}

void progress_disown(struct request *request) {
    if (request->in_background) {
        request->session->background_requests--;
    }
}

void progress_stop(struct session *session) {
    pthread_mutex_lock(&session->wait_lock);
    bool running = session->has_progress_thread;
    session->has_progress_thread = false;
    pthread_cond_signal(&session->progress_wanted);
    pthread_mutex_unlock(&session->wait_lock);
    if (running) {
        pthread_join(session->progress_thread, NULL);
    }
}
