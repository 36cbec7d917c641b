// Waits for a condition while it polls the reply ring: first yielding, then sleeping. One sleeping thread blocks on
// the socket, and the others on a condition variable.
#pragma once

#include "channel/receiver.h"

// Waking a thread costs tens of microseconds, so a wait polls this long before it sleeps.
#define WAITER_POLL_NS 200000

struct condition {
    bool (*holds)(const void *subject);
    const void *subject;
};

// Work that another library needs done while this one waits. It gets the time for which the wait has seen no reply, and
// returns whether it wants to run again at once. Otherwise it runs again within a millisecond.
typedef bool idle_task(int64_t idle_ns);

struct waiter {
    const struct connection *connection;
    struct health *health;
    struct receiver *receiver;
    idle_task *on_idle; // Or NULL.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int wakeup_fd; // Wakes the thread that blocks on the socket.
    bool socket_is_watched;
    atomic_int sleepers;
    _Atomic int64_t polling_spent_ns;
    _Atomic bool polling_is_spent;
    _Atomic int64_t polling_refilled_ns;
};

int waiter_init(struct waiter *waiter, struct receiver *receiver);

// Like receiver_poll(), but it also wakes the sleeping threads.
bool waiter_poll(struct waiter *waiter);

static inline bool waiter_run_idle_task(const struct waiter *waiter, int64_t idle_ns) {
    return waiter->on_idle != NULL && waiter->on_idle(idle_ns);
}

// Returns whether the condition held before the deadline. It sleeps after spin_ns without a reply.
bool waiter_wait(struct waiter *waiter, struct condition condition, int64_t deadline_ns, int64_t spin_ns);

// How long a wait that begins now may poll. Polling that found nothing must be charged.
int64_t waiter_polling_allowance(struct waiter *waiter, int64_t wanted_ns, int64_t at_ns);
void waiter_charge_polling(struct waiter *waiter, int64_t polled_ns);

// Once the session has failed: fails the calls in flight, and wakes the sleeping threads.
void waiter_fail_all(struct waiter *waiter);
