// Waits for one request, for all or any of a list, and for a watched one.
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "session/request.h"

// A thread can sleep on only one session, so it polls the others this often.
#define SESSION_SWITCH_NS NS_PER_MS

struct list {
    struct request **requests;
    int count;
};

int commjob_wait(commjob_request request, int64_t timeout_ms, commjob_status *status) {
    AUTO_RELEASE struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    return request_wait(found, deadline_in(timeout_ms)) ? request_result(found, status) : COMMJOB_PENDING;
}

int commjob_wait_watched(commjob_session session, int64_t timeout_ms, commjob_request *request) {
    if (request == NULL) {
        return NULL_ARGUMENT("the request");
    }
    AUTO_RELEASE struct session *found = session_acquire(session);
    return found == NULL ? COMMJOB_CLOSED
                         : watch_queue_take(&found->watch_queue, deadline_in(timeout_ms), &request->id);
}

int commjob_test(commjob_request request, commjob_status *status) {
    return commjob_wait(request, 0, status);
}

// Call release_all() afterwards, even after an error.
static int acquire_all(int count, const commjob_request *handles, struct list *list) {
    *list = (struct list){0};
    if (count < 0 || (count > 0 && handles == NULL)) {
        return INVALID("There is no list of %d requests.", count);
    }
    list->requests = (struct request **)calloc((size_t)count + 1, sizeof *list->requests);
    if (list->requests == NULL) {
        return NO_MEMORY();
    }
    for (; list->count < count; list->count++) {
        list->requests[list->count] = request_acquire(handles[list->count]);
        if (list->requests[list->count] == NULL) {
            return COMMJOB_CLOSED;
        }
    }
    return COMMJOB_OK;
}

static void release_all(struct list *list) {
    for (int i = 0; i < list->count; i++) {
        object_release(&list->requests[i]->object);
    }
    free((void *)list->requests);
}

int commjob_wait_all(int count, const commjob_request *requests, int64_t timeout_ms) {
    struct list list;
    int result = acquire_all(count, requests, &list);
    int64_t deadline_ns = deadline_in(timeout_ms);
    for (int i = 0; result == COMMJOB_OK && i < list.count; i++) {
        result = request_wait(list.requests[i], deadline_ns) ? COMMJOB_OK : COMMJOB_PENDING;
    }
    for (int i = 0; result == COMMJOB_OK && i < list.count; i++) {
        result = request_result(list.requests[i], NULL);
    }
    release_all(&list);
    return result;
}

static int first_complete(const struct list *list) {
    for (int i = 0; i < list->count; i++) {
        if (list->requests[i]->pending_calls == 0) {
            return i;
        }
    }
    return -1;
}

static bool any_is_complete(const void *list) {
    return first_complete(list) >= 0;
}

static bool wait_for_any(const struct list *list, int64_t deadline_ns) {
    struct condition condition = {any_is_complete, list};
    struct session *first = list->requests[0]->session;
    while (true) {
        bool several = false;
        for (int i = 1; i < list->count; i++) {
            if (list->requests[i]->session != first) {
                several = true;
                request_wait(list->requests[i], 0);
            }
        }
        if (progress_wait(&first->progress, condition,
                          several ? min64(deadline_ns, now_ns() + SESSION_SWITCH_NS) : deadline_ns)) {
            return true;
        }
        if (now_ns() >= deadline_ns) {
            return false;
        }
    }
}

int commjob_wait_any(int count, const commjob_request *requests, int64_t timeout_ms, int *index) {
    if (count <= 0) {
        return INVALID("There is no request to wait for.");
    }
    if (index == NULL) {
        return NULL_ARGUMENT("the index");
    }
    struct list list;
    int result = acquire_all(count, requests, &list);
    if (result == COMMJOB_OK) {
        result = wait_for_any(&list, deadline_in(timeout_ms)) ? COMMJOB_OK : COMMJOB_PENDING;
        *index = result == COMMJOB_OK ? first_complete(&list) : -1;
    }
    release_all(&list);
    return result;
}
