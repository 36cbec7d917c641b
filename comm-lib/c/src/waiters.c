#include "waiters.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "deadline.h"
#include "fields.h"
#include "pulse.h"
#include "receiver.h"

#define NAP_NS (250 * NS_PER_MS)

static bool holds(struct condition condition) {
    return condition.holds(condition.subject);
}

// Returns false if the sidecar has hung up.
static bool sleep_on_socket(struct session *session, int64_t deadline_ns) {
    struct pollfd watched[] = {{.fd = session->attachment.socket, .events = POLLIN},
                               {.fd = session->nudge, .events = POLLIN}};
    struct timespec timeout = as_timespec(deadline_ns - now_ns());
    if (ppoll(watched, 2, &timeout, NULL) <= 0) {
        return true;
    }
    if (watched[1].revents != 0) {
        eventfd_t nudges = 0;
        eventfd_read(session->nudge, &nudges);
    }
    char bells[64];
    ssize_t heard = watched[0].revents == 0 ? 1 : recv(session->attachment.socket, bells, sizeof bells, 0);
    return heard > 0 || (heard < 0 && (errno == EAGAIN || errno == EINTR));
}

static void watch_socket(struct session *session, struct condition condition, int64_t deadline_ns) {
    _Atomic uint32_t *asleep = word32(session->attachment.file, SESSION_LAYOUT_CLIENT_ASLEEP_AT);
    atomic_store(asleep, 1);
    atomic_thread_fence(memory_order_seq_cst);
    bool idle = !receiver_has_replies(session) && !holds(condition);
    if (idle && !sleep_on_socket(session, deadline_ns)) {
        pulse_sidecar_lost(session, "has gone");
    }
    atomic_store(asleep, 0);
    pulse_check(session);
}

static void nap(struct session *session, struct condition condition, int64_t deadline_ns) {
    pthread_mutex_lock(&session->wait_lock);
    session->sleepers++;
    if (!session->socket_is_watched) {
        session->socket_is_watched = true;
        pthread_mutex_unlock(&session->wait_lock);
        watch_socket(session, condition, deadline_ns);
        pthread_mutex_lock(&session->wait_lock);
        session->socket_is_watched = false;
        pthread_cond_broadcast(&session->changed);
    } else if (!holds(condition)) {
        struct timespec until = as_timespec(deadline_ns);
        pthread_cond_timedwait(&session->changed, &session->wait_lock, &until);
    }
    session->sleepers--;
    pthread_mutex_unlock(&session->wait_lock);
}

void waiters_wake_all(struct session *session) {
    if (session->sleepers == 0) {
        return;
    }
    pthread_mutex_lock(&session->wait_lock);
    if (session->socket_is_watched) {
        eventfd_write(session->nudge, 1);
    }
    pthread_cond_broadcast(&session->changed);
    pthread_mutex_unlock(&session->wait_lock);
}

// The rule of PollingBudget in io.commjob.channel, which explains it.
static int64_t polling_allowance(struct session *session, int64_t wanted_ns, int64_t at_ns) {
    int64_t spent_ns = session->polling_spent_ns;
    int64_t since_ns = atomic_load_explicit(&session->polling_refilled_ns, memory_order_relaxed);
    atomic_store_explicit(&session->polling_refilled_ns, at_ns, memory_order_relaxed);
    if (spent_ns > 0) {
        spent_ns -= smaller(spent_ns, (at_ns - since_ns) / POLLING_BUDGET_REFILL_DIVISOR);
        session->polling_spent_ns = spent_ns;
    }
    if (spent_ns == 0 && session->polling_is_spent) {
        session->polling_is_spent = false;
    }
    return session->polling_is_spent ? 0 : wanted_ns;
}

static void charge_polling(struct session *session, int64_t polled_ns) {
    session->polling_spent_ns += smaller(polled_ns, POLLING_BUDGET_MAX_NS);
    if (session->polling_spent_ns >= POLLING_BUDGET_MAX_NS) {
        session->polling_is_spent = true;
    }
}

bool waiters_await(struct session *session, struct condition condition, int64_t deadline_ns, int64_t awake_ns) {
    int64_t active_ns = now_ns();
    int64_t allowed_ns = polling_allowance(session, awake_ns, active_ns);
    while (true) {
        int64_t looked_ns = now_ns();
        if (allowed_ns > 0 && looked_ns - active_ns >= allowed_ns) {
            charge_polling(session, looked_ns - active_ns);
            allowed_ns = 0;
        }
        bool worked = receiver_poll(session);
        receiver_end_all_if_failed(session);
        if (holds(condition)) {
            return true;
        }
        if (looked_ns >= deadline_ns) {
            // For callers that poll, and so never sleep.
            pulse_check(session);
            return false;
        }
        if (worked) {
            active_ns = now_ns();
            allowed_ns = polling_allowance(session, awake_ns, active_ns);
        } else if (allowed_ns > 0 || receiver_has_replies(session)) {
            sched_yield();
        } else {
            nap(session, condition, smaller(deadline_ns, looked_ns + NAP_NS));
        }
    }
}
