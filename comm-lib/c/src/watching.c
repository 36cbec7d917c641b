#include "watching.h"

#include "deadline.h"
#include "failure.h"
#include "progress.h"
#include "request.h"

void watching_add_ended(struct request *request) {
    struct session *session = request->session;
    pthread_mutex_lock(&session->wait_lock);
    if (!session->watching_is_over) {
        object_retain(&request->object);
        *(session->first_watched == NULL ? &session->first_watched : &session->last_watched->next_watched) = request;
        session->last_watched = request;
        pthread_cond_signal(&session->watched_ended);
    }
    pthread_mutex_unlock(&session->wait_lock);
}

void watching_clear(struct session *session) {
    pthread_mutex_lock(&session->wait_lock);
    struct request *request = session->first_watched;
    session->first_watched = NULL;
    session->watching_is_over = true;
    pthread_cond_broadcast(&session->watched_ended);
    pthread_mutex_unlock(&session->wait_lock);
    while (request != NULL) {
        struct request *next = request->next_watched;
        request_release(request);
        request = next;
    }
}

int commjob_watch(commjob_request request) {
    struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = progress_start(found->session);
    pthread_mutex_lock(&found->session->serve_lock);
    if (result == COMMJOB_OK && !found->watched) {
        found->watched = true;
        progress_adopt(found);
        if (found->unsettled == 0) {
            watching_add_ended(found);
        }
    }
    pthread_mutex_unlock(&found->session->serve_lock);
    request_release(found);
    return result;
}

static int take_ended(struct session *session, int64_t deadline_ns, commjob_request *request) {
    struct timespec until = as_timespec(deadline_ns);
    pthread_mutex_lock(&session->wait_lock);
    int timed_out = 0;
    while (session->first_watched == NULL && !session->watching_is_over && !timed_out) {
        timed_out = pthread_cond_timedwait(&session->watched_ended, &session->wait_lock, &until);
    }
    struct request *ended = session->first_watched;
    if (ended != NULL) {
        session->first_watched = ended->next_watched;
    }
    pthread_mutex_unlock(&session->wait_lock);
    if (ended == NULL) {
        return timed_out ? COMMJOB_PENDING : FAIL(COMMJOB_CLOSED, "The session has been closed.");
    }
    request->id = ended->object.id;
    request_release(ended);
    return COMMJOB_OK;
}

int commjob_wait_watched(commjob_session session, int64_t timeout_ms, commjob_request *request) {
    if (request == NULL) {
        return MISSING("the request");
    }
    struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = take_ended(found, deadline_in(timeout_ms), request);
    session_release(found);
    return result;
}
