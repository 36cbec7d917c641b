#include "progress/watch_queue.h"

#include "base/clock.h"
#include "base/error.h"

void watch_queue_init(struct watch_queue *queue) {
    *queue = (struct watch_queue){.lock = PTHREAD_MUTEX_INITIALIZER};
    monotonic_cond_init(&queue->changed);
}

void watch_queue_add(struct watch_queue *queue, struct watch_entry *entry) {
    pthread_mutex_lock(&queue->lock);
    if (!queue->closed) {
        object_retain(entry->request);
        *(queue->first == NULL ? &queue->first : &queue->last->next) = entry;
        queue->last = entry;
        pthread_cond_signal(&queue->changed);
    }
    pthread_mutex_unlock(&queue->lock);
}

int watch_queue_take(struct watch_queue *queue, int64_t deadline_ns, uint64_t *request_id) {
    struct timespec until = as_timespec(deadline_ns);
    pthread_mutex_lock(&queue->lock);
    int timed_out = 0;
    while (queue->first == NULL && !queue->closed && !timed_out) {
        timed_out = pthread_cond_timedwait(&queue->changed, &queue->lock, &until);
    }
    struct watch_entry *entry = queue->first;
    if (entry != NULL) {
        queue->first = entry->next;
    }
    pthread_mutex_unlock(&queue->lock);
    if (entry == NULL) {
        return timed_out ? COMMJOB_PENDING : FAIL(COMMJOB_CLOSED, "The session has been closed.");
    }
    *request_id = entry->request->id;
    object_release(entry->request);
    return COMMJOB_OK;
}

void watch_queue_close(struct watch_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    struct watch_entry *entry = queue->first;
    queue->first = NULL;
    queue->closed = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    while (entry != NULL) {
        struct watch_entry *next = entry->next;
        object_release(entry->request);
        entry = next;
    }
}
