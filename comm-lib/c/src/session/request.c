#include "session/request.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"

static void destroy(struct object *object) {
    struct request *request = (struct request *)object;
    free(request->calls[0].message);
    free(request->calls[1].message);
    free(request);
}

static const struct object_kind REQUEST = {"request", destroy};

struct request *request_acquire(commjob_request handle) {
    return handle_acquire(handle.id, &REQUEST);
}

// Under the receiver's lock.
static void on_call_complete(void *owner) {
    struct request *request = owner;
    if (atomic_fetch_sub(&request->pending_calls, 1) == 1) {
        if (request->in_background) {
            progress_remove_request(&request->session->progress);
        }
        if (request->watched) {
            watch_queue_add(&request->session->watch_queue, &request->watch_entry);
        }
        object_release(&request->object);
    }
}

static struct request *new_request(struct session *session, const struct call *calls, int count) {
    struct request *request = malloc(sizeof *request);
    if (request != NULL) {
        *request = (struct request){.session = session, .pending_calls = count, .call_count = count};
        object_init(&request->object, &REQUEST, &session->object);
        for (int i = 0; i < count; i++) {
            request->calls[i] = calls[i];
            request->calls[i].on_complete = on_call_complete;
            request->calls[i].owner = request;
        }
    }
    return request;
}

// Under the receiver's lock: has the progress thread poll until the request completes.
static void run_in_background(struct request *request) {
    if (!request->in_background && request->pending_calls > 0) {
        request->in_background = true;
        progress_add_request(&request->session->progress);
    }
}

// Under the receiver's lock, or the call could complete and its number be reused.
static bool send_cancel(struct request *request) {
    struct call *call = &request->calls[0];
    bool cancellable = call->in_flight && (call->type == SUBMISSION_RECEIVE || call->type == SUBMISSION_PROBE);
    if (cancellable) {
        submitter_notify(&request->session->submitter, SUBMISSION_CANCEL, call->number, 0, 0);
    }
    return cancellable;
}

static void abandon(struct request *request, int unsubmitted_calls) {
    pthread_mutex_lock(&request->session->receiver.lock);
    request->calls[0].abandoned = request->calls[1].abandoned = true;
    send_cancel(request);
    for (int i = 0; i < unsubmitted_calls; i++) {
        on_call_complete(request);
    }
    pthread_mutex_unlock(&request->session->receiver.lock);
}

static int submit(struct request *request) {
    // Released when the last call completes.
    object_retain(&request->object);
    for (int i = 0; i < request->call_count; i++) {
        int result = submitter_submit(&request->session->submitter, &request->calls[i]);
        if (result != COMMJOB_OK) {
            abandon(request, request->call_count - i);
            return result;
        }
    }
    return COMMJOB_OK;
}

static bool is_complete(const void *request) {
    return ((const struct request *)request)->pending_calls == 0;
}

bool request_wait(struct request *request, int64_t deadline_ns) {
    return is_complete(request) ||
           progress_wait(&request->session->progress, (struct condition){is_complete, request}, deadline_ns);
}

commjob_status call_status(const struct call *call) {
    // A type newer than this library reads as plain bytes.
    int64_t size = (int64_t)commjob_type_size((commjob_type)call->element);
    return (commjob_status){.source = call->peer,
                            .tag = call->tag,
                            .type = size == 0 ? COMMJOB_UINT8 : (commjob_type)call->element,
                            .count = size == 0 ? call->value : call->value / size};
}

int request_result(const struct request *request, commjob_status *status) {
    for (const struct call *call = request->calls; call < request->calls + request->call_count; call++) {
        if (call->error != COMMJOB_OK) {
            return FAIL(call->error, "%s", call->message == NULL ? "The call has failed." : call->message);
        }
    }
    const struct call *first = request->calls;
    if (status != NULL && (first->type == SUBMISSION_RECEIVE || first->type == SUBMISSION_PROBE)) {
        *status = call_status(first);
    }
    return COMMJOB_OK;
}

static bool is_streamed(const struct call *call) {
    return operand_is_streamed(&call->input) || operand_is_streamed(&call->output);
}

// Gives the request a handle, and lets its calls continue after the function has returned.
static int continue_async(struct request *request, commjob_request *handle) {
    struct session *session = request->session;
    bool needs_polling = is_streamed(&request->calls[0]) || is_streamed(&request->calls[1]);
    int result = needs_polling ? progress_start(&session->progress) : COMMJOB_OK;
    result = result == COMMJOB_OK ? handle_open(&request->object) : result;
    if (result != COMMJOB_OK) {
        abandon(request, 0);
        return result;
    }
    handle->id = request->object.id;
    if (needs_polling) {
        pthread_mutex_lock(&session->receiver.lock);
        run_in_background(request);
        pthread_mutex_unlock(&session->receiver.lock);
    } else {
        // Keeps the reply ring from filling up if the app never waits.
        waiter_poll(&session->waiter);
    }
    return COMMJOB_OK;
}

int request_run(struct session *session, const struct call *calls, int count, struct completion completion) {
    AUTO_RELEASE struct request *request = new_request(session, calls, count);
    if (request == NULL) {
        return NO_MEMORY();
    }
    TRY(submit(request));
    if (completion.wait_ms != 0 && request_wait(request, deadline_in(completion.wait_ms))) {
        return request_result(request, completion.status);
    }
    TRY(continue_async(request, completion.request));
    return completion.wait_ms == 0 ? COMMJOB_OK : COMMJOB_PENDING;
}

int request_run_blocking(struct session *session, struct call *call) {
    AUTO_RELEASE struct request *request = new_request(session, call, 1);
    if (request == NULL) {
        return NO_MEMORY();
    }
    TRY(submit(request));
    request_wait(request, NO_DEADLINE);
    call->value = request->calls[0].value;
    call->offset = request->calls[0].offset;
    call->peer = request->calls[0].peer;
    call->tag = request->calls[0].tag;
    call->element = request->calls[0].element;
    return request_result(request, NULL);
}

void request_cleanup(struct session *session, int type, int communicator, int64_t value) {
    if (session->health.error == COMMJOB_OK) {
        (void)request_run_blocking(session, &(struct call){.type = type, .communicator = communicator, .value = value});
    }
}

int commjob_cancel(commjob_request request, int *cancelled) {
    AUTO_RELEASE struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    struct session *session = found->session;
    pthread_mutex_lock(&session->receiver.lock);
    bool sent = send_cancel(found);
    pthread_mutex_unlock(&session->receiver.lock);
    if (sent) {
        // The ping's reply shows that the sidecar has handled the cancellation.
        request_cleanup(session, SUBMISSION_PING, 0, 0);
    }
    if (cancelled != NULL) {
        pthread_mutex_lock(&session->receiver.lock);
        *cancelled = found->calls[0].error == COMMJOB_CANCELLED;
        pthread_mutex_unlock(&session->receiver.lock);
    }
    return COMMJOB_OK;
}

int commjob_watch(commjob_request request) {
    AUTO_RELEASE struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    struct session *session = found->session;
    TRY(progress_start(&session->progress));
    pthread_mutex_lock(&session->receiver.lock);
    if (!found->watched) {
        found->watched = true;
        found->watch_entry.request = &found->object;
        run_in_background(found);
        if (is_complete(found)) {
            watch_queue_add(&session->watch_queue, &found->watch_entry);
        }
    }
    pthread_mutex_unlock(&session->receiver.lock);
    return COMMJOB_OK;
}

int commjob_request_free(commjob_request request) {
    AUTO_RELEASE struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    if (!is_complete(found)) {
        abandon(found, 0);
    }
    return handle_close(&found->object);
}
