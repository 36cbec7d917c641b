#include "request.h"

#include <stdlib.h>
#include <string.h>

#include "deadline.h"
#include "failure.h"
#include "progress.h"
#include "receiver.h"
#include "submitter.h"
#include "watching.h"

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

void request_release(struct request *request) {
    object_release(&request->object);
}

static struct request *new_request(struct session *session, const struct call *calls, int count) {
    struct request *request = malloc(sizeof *request);
    if (request != NULL) {
        *request = (struct request){.session = session, .unsettled = count, .call_count = count};
        object_init(&request->object, &REQUEST, &session->object);
        for (int i = 0; i < count; i++) {
            request->calls[i] = calls[i];
            request->calls[i].request = request;
        }
    }
    return request;
}

void request_settle(struct request *request, int calls) {
    if (atomic_fetch_sub(&request->unsettled, calls) == calls) {
        progress_disown(request);
        if (request->watched) {
            watching_add_ended(request);
        }
        request_release(request);
    }
}

// Under serve_lock, without which the call could end and its number move on.
static bool ask_to_cancel(struct request *request) {
    struct call *call = &request->calls[0];
    bool asks = call->pending && (call->type == SUBMISSION_RECEIVE || call->type == SUBMISSION_PROBE);
    if (asks) {
        submitter_notice(request->session, SUBMISSION_CANCEL, call->number, 0, 0);
    }
    return asks;
}

static void abandon(struct request *request, int unsubmitted_calls) {
    pthread_mutex_lock(&request->session->serve_lock);
    request->abandoned = true;
    ask_to_cancel(request);
    if (unsubmitted_calls > 0) {
        request_settle(request, unsubmitted_calls);
    }
    pthread_mutex_unlock(&request->session->serve_lock);
}

static int submit(struct request *request) {
    // The calls' reference, which request_settle() gives back.
    object_retain(&request->object);
    for (int i = 0; i < request->call_count; i++) {
        int result = submitter_submit(request->session, &request->calls[i]);
        if (result != COMMJOB_OK) {
            abandon(request, request->call_count - i);
            return result;
        }
    }
    return COMMJOB_OK;
}

static bool has_ended(const void *request) {
    return ((const struct request *)request)->unsettled == 0;
}

bool request_await(struct request *request, int64_t deadline_ns) {
    return has_ended(request) || progress_await(request->session, (struct condition){has_ended, request}, deadline_ns);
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

static bool streams(const struct call *call) {
    return operand_is_streamed(&call->input) || operand_is_streamed(&call->output);
}

// Lets the calls go on without their thread.
static int hand_over(struct request *request, commjob_request *handle) {
    struct session *session = request->session;
    bool needs_serving = streams(&request->calls[0]) || streams(&request->calls[1]);
    int result = needs_serving ? progress_start(session) : COMMJOB_OK;
    result = result == COMMJOB_OK ? handle_publish(&request->object) : result;
    if (result != COMMJOB_OK) {
        abandon(request, 0);
        return result;
    }
    handle->id = request->object.id;
    if (needs_serving) {
        pthread_mutex_lock(&session->serve_lock);
        progress_adopt(request);
        pthread_mutex_unlock(&session->serve_lock);
    } else {
        // Collects the calls that have ended, in case the app never asks for them.
        receiver_poll(session);
    }
    return COMMJOB_OK;
}

static int deliver(struct request *request, struct delivery delivery) {
    TRY(submit(request));
    if (delivery.patience_ms != 0 && request_await(request, deadline_in(delivery.patience_ms))) {
        return request_result(request, delivery.status);
    }
    TRY(hand_over(request, delivery.request));
    return delivery.patience_ms == 0 ? COMMJOB_OK : COMMJOB_PENDING;
}

int request_run(struct session *session, const struct call *calls, int count, struct delivery delivery) {
    struct request *request = new_request(session, calls, count);
    if (request == NULL) {
        return NO_MEMORY();
    }
    int result = deliver(request, delivery);
    request_release(request);
    return result;
}

int request_perform(struct session *session, struct call *call) {
    struct request *request = new_request(session, call, 1);
    if (request == NULL) {
        return NO_MEMORY();
    }
    int result = submit(request);
    if (result == COMMJOB_OK) {
        request_await(request, NEVER);
        result = request_result(request, NULL);
        call->value = request->calls[0].value;
        call->offset = request->calls[0].offset;
        call->peer = request->calls[0].peer;
        call->element = request->calls[0].element;
    }
    request_release(request);
    return result;
}

void request_tidy(struct session *session, int type, int communicator, int64_t value) {
    if (session->failure == COMMJOB_OK) {
        (void)request_perform(session, &(struct call){.type = type, .communicator = communicator, .value = value});
    }
}

int commjob_cancel(commjob_request request, int *cancelled) {
    struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    struct session *session = found->session;
    pthread_mutex_lock(&session->serve_lock);
    bool asked = ask_to_cancel(found);
    pthread_mutex_unlock(&session->serve_lock);
    if (asked) {
        request_tidy(session, SUBMISSION_PING, 0, 0);
    }
    if (cancelled != NULL) {
        pthread_mutex_lock(&session->serve_lock);
        *cancelled = found->calls[0].error == COMMJOB_CANCELLED;
        pthread_mutex_unlock(&session->serve_lock);
    }
    request_release(found);
    return COMMJOB_OK;
}

int commjob_request_free(commjob_request request) {
    struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    if (!has_ended(found)) {
        abandon(found, 0);
    }
    int result = handle_withdraw(&found->object);
    request_release(found);
    return result;
}
