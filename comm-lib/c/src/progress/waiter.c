#include "progress/waiter.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/process.h"
#include "channel/fields.h"

#define MAX_SLEEP_NS (250 * NS_PER_MS)

int waiter_init(struct waiter *waiter, struct receiver *receiver) {
    *waiter = (struct waiter){.connection = receiver->connection,
                              .health = receiver->health,
                              .receiver = receiver,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    monotonic_cond_init(&waiter->changed);
    waiter->wakeup_fd = process_open(EVENT_FD);
    return waiter->wakeup_fd < 0 ? FAIL(COMMJOB_LIMIT, "Cannot open an eventfd for the session (%s).", strerror(errno))
                                 : COMMJOB_OK;
}

static bool holds(struct condition condition) {
    return condition.holds(condition.subject);
}

// Returns false if the sidecar has closed the socket.
static bool sleep_on_socket(struct waiter *waiter, int64_t deadline_ns) {
    struct pollfd watched[] = {{.fd = waiter->connection->socket, .events = POLLIN},
                               {.fd = waiter->wakeup_fd, .events = POLLIN}};
    struct timespec timeout = as_timespec(deadline_ns - now_ns());
    if (ppoll(watched, 2, &timeout, NULL) <= 0) {
        return true;
    }
    if (watched[1].revents != 0) {
        eventfd_t wakeups = 0;
        eventfd_read(waiter->wakeup_fd, &wakeups);
    }
    char doorbells[64];
    ssize_t received = watched[0].revents == 0 ? 1 : recv(waiter->connection->socket, doorbells, sizeof doorbells, 0);
    return received > 0 || (received < 0 && (errno == EAGAIN || errno == EINTR));
}

static void watch_socket(struct waiter *waiter, struct condition condition, int64_t deadline_ns) {
    _Atomic uint32_t *asleep = word32(waiter->connection->file, SESSION_LAYOUT_CLIENT_ASLEEP_AT);
    atomic_store(asleep, 1);
    atomic_thread_fence(memory_order_seq_cst);
    bool idle = !receiver_has_replies(waiter->receiver) && !holds(condition);
    if (idle && !sleep_on_socket(waiter, deadline_ns)) {
        health_sidecar_lost(waiter->health, "has gone");
    }
    atomic_store(asleep, 0);
    health_check_heartbeat(waiter->health);
}

static void sleep_until(struct waiter *waiter, struct condition condition, int64_t deadline_ns) {
    pthread_mutex_lock(&waiter->lock);
    waiter->sleepers++;
    if (!waiter->socket_is_watched) {
        waiter->socket_is_watched = true;
        pthread_mutex_unlock(&waiter->lock);
        watch_socket(waiter, condition, deadline_ns);
        pthread_mutex_lock(&waiter->lock);
        waiter->socket_is_watched = false;
        pthread_cond_broadcast(&waiter->changed);
    } else if (!holds(condition)) {
        struct timespec until = as_timespec(deadline_ns);
        pthread_cond_timedwait(&waiter->changed, &waiter->lock, &until);
    }
    waiter->sleepers--;
    pthread_mutex_unlock(&waiter->lock);
}

static void wake_all(struct waiter *waiter) {
    if (waiter->sleepers == 0) {
        return;
    }
    pthread_mutex_lock(&waiter->lock);
    if (waiter->socket_is_watched) {
        eventfd_write(waiter->wakeup_fd, 1);
    }
    pthread_cond_broadcast(&waiter->changed);
    pthread_mutex_unlock(&waiter->lock);
}

bool waiter_poll(struct waiter *waiter) {
    bool worked = receiver_poll(waiter->receiver);
    if (worked) {
        wake_all(waiter);
    }
    return worked;
}

void waiter_fail_all(struct waiter *waiter) {
    receiver_fail_all(waiter->receiver);
    wake_all(waiter);
}

// The same rule as io.commjob.channel.PollingBudget, which explains it.
int64_t waiter_polling_allowance(struct waiter *waiter, int64_t wanted_ns, int64_t at_ns) {
    int64_t spent_ns = waiter->polling_spent_ns;
    int64_t since_ns = atomic_load_explicit(&waiter->polling_refilled_ns, memory_order_relaxed);
    atomic_store_explicit(&waiter->polling_refilled_ns, at_ns, memory_order_relaxed);
    if (spent_ns > 0) {
        spent_ns -= min64(spent_ns, (at_ns - since_ns) / POLLING_BUDGET_REFILL_DIVISOR);
        waiter->polling_spent_ns = spent_ns;
    }
    if (spent_ns == 0 && waiter->polling_is_spent) {
        waiter->polling_is_spent = false;
    }
    return waiter->polling_is_spent ? 0 : wanted_ns;
}

void waiter_charge_polling(struct waiter *waiter, int64_t polled_ns) {
    waiter->polling_spent_ns += min64(polled_ns, POLLING_BUDGET_MAX_NS);
    if (waiter->polling_spent_ns >= POLLING_BUDGET_MAX_NS) {
        waiter->polling_is_spent = true;
    }
}

bool waiter_wait(struct waiter *waiter, struct condition condition, int64_t deadline_ns, int64_t spin_ns) {
    int64_t active_ns = now_ns();
    int64_t allowed_ns = waiter_polling_allowance(waiter, spin_ns, active_ns);
    while (true) {
        int64_t polled_at_ns = now_ns();
        if (allowed_ns > 0 && polled_at_ns - active_ns >= allowed_ns) {
            waiter_charge_polling(waiter, polled_at_ns - active_ns);
            allowed_ns = 0;
        }
        bool worked = waiter_poll(waiter);
        if (waiter->health->error != COMMJOB_OK) {
            waiter_fail_all(waiter);
        }
        if (holds(condition)) {
            return true;
        }
        if (polled_at_ns >= deadline_ns) {
            // A caller that only polls never sleeps, and must notice a frozen sidecar too.
            health_check_heartbeat(waiter->health);
            return false;
        }
        if (worked) {
            active_ns = now_ns();
            allowed_ns = waiter_polling_allowance(waiter, spin_ns, active_ns);
        } else if (waiter_run_idle_task(waiter, polled_at_ns - active_ns)) {
            health_check_heartbeat(waiter->health);
            sched_yield();
        } else if (allowed_ns > 0 || receiver_has_replies(waiter->receiver)) {
            sched_yield();
        } else {
            int64_t sleep_ns = waiter->on_idle == NULL ? MAX_SLEEP_NS : NS_PER_MS;
            sleep_until(waiter, condition, min64(deadline_ns, polled_at_ns + sleep_ns));
        }
    }
}
