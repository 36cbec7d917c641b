// The app's waits for one request, for all of a list, and for any.
#include <stdlib.h>

#include "deadline.h"
#include "failure.h"
#include "progress.h"
#include "request.h"

// A thread waits for one session at a time, so it gives each of several a turn.
#define TURN_NS NS_PER_MS

struct list {
    struct request **requests;
    int count;
};

int commjob_wait(commjob_request request, int64_t timeout_ms, commjob_status *status) {
    struct request *found = request_acquire(request);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = request_await(found, deadline_in(timeout_ms)) ? request_result(found, status) : COMMJOB_PENDING;
    request_release(found);
    return result;
}

int commjob_test(commjob_request request, commjob_status *status) {
    return commjob_wait(request, 0, status);
}

// Whatever the result, release_all() follows.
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
        request_release(list->requests[i]);
    }
    free((void *)list->requests);
}

int commjob_wait_all(int count, const commjob_request *requests, int64_t timeout_ms) {
    struct list list;
    int result = acquire_all(count, requests, &list);
    int64_t deadline_ns = deadline_in(timeout_ms);
    for (int i = 0; result == COMMJOB_OK && i < list.count; i++) {
        result = request_await(list.requests[i], deadline_ns) ? COMMJOB_OK : COMMJOB_PENDING;
    }
    for (int i = 0; result == COMMJOB_OK && i < list.count; i++) {
        result = request_result(list.requests[i], NULL);
    }
    release_all(&list);
    return result;
}

static int first_ended(const struct list *list) {
    for (int i = 0; i < list->count; i++) {
        if (list->requests[i]->unsettled == 0) {
            return i;
        }
    }
    return -1;
}

static bool any_has_ended(const void *list) {
    return first_ended(list) >= 0;
}

static bool await_any(const struct list *list, int64_t deadline_ns) {
    struct condition condition = {any_has_ended, list};
    struct session *first = list->requests[0]->session;
    while (true) {
        bool several = false;
        for (int i = 1; i < list->count; i++) {
            if (list->requests[i]->session != first) {
                several = true;
                request_await(list->requests[i], 0);
            }
        }
        if (progress_await(first, condition, several ? smaller(deadline_ns, now_ns() + TURN_NS) : deadline_ns)) {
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
        return MISSING("the index");
    }
    struct list list;
    int result = acquire_all(count, requests, &list);
    if (result == COMMJOB_OK) {
        result = await_any(&list, deadline_in(timeout_ms)) ? COMMJOB_OK : COMMJOB_PENDING;
        *index = result == COMMJOB_OK ? first_ended(&list) : -1;
    }
    release_all(&list);
    return result;
}
