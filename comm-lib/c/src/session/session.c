#include "session/session.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/process.h"

static void destroy(struct object *object) {
    struct session *session = (struct session *)object;
    receiver_free(&session->receiver);
    connection_close(&session->connection);
    process_close(session->waiter.wakeup_fd);
    roster_free(&session->roster);
    free(session);
}

static const struct object_kind SESSION = {"session", destroy};

struct session *session_acquire(commjob_session handle) {
    return handle_acquire(handle.id, &SESSION);
}

int session_connect(const char *directory, int attempt, int rank, struct session **connected) {
    struct session *session = *connected = calloc(1, sizeof *session);
    if (session == NULL) {
        return NO_MEMORY();
    }
    object_init(&session->object, &SESSION, NULL);
    session->waiter.wakeup_fd = -1;
    struct connection *connection = &session->connection;
    TRY(connection_open(connection, directory, attempt, rank));
    session->roster.job = (commjob_job){.rank = rank,
                                        .size = connection_header(connection, SESSION_LAYOUT_WORLD_SIZE_AT),
                                        .local_rank = connection_header(connection, SESSION_LAYOUT_LOCAL_RANK_AT),
                                        .attempt = attempt};
    TRY(roster_read(&session->roster, connection->roster_path));
    pthread_mutex_init(&session->world_lock, NULL);
    health_init(&session->health, connection, session->roster.own_pod);
    submitter_init(&session->submitter, connection, &session->health);
    TRY(receiver_init(&session->receiver, &session->submitter, session->roster.own_pod->ranks));
    progress_init(&session->progress, &session->waiter);
    watch_queue_init(&session->watch_queue);
    return waiter_init(&session->waiter, &session->receiver);
}

void session_disconnect(struct session *session) {
    health_fail(&session->health, COMMJOB_CLOSED, "The session has been closed.");
    waiter_fail_all(&session->waiter);
    progress_stop(&session->progress);
    watch_queue_close(&session->watch_queue);
}
