// The watched requests that have completed, for commjob_wait_watched(). The queue holds a reference to each.
#pragma once

#include <pthread.h>

#include "base/handle.h"

struct watch_entry {
    struct object *request;
    struct watch_entry *next;
};

struct watch_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool closed;
    struct watch_entry *first;
    struct watch_entry *last;
};

void watch_queue_init(struct watch_queue *queue);
void watch_queue_add(struct watch_queue *queue, struct watch_entry *entry);

// Returns COMMJOB_PENDING at the deadline.
int watch_queue_take(struct watch_queue *queue, int64_t deadline_ns, uint64_t *request_id);

// Empties the queue. Threads that wait for it get COMMJOB_CLOSED.
void watch_queue_close(struct watch_queue *queue);
