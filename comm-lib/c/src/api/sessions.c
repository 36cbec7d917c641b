// Opens, describes and closes sessions.
#include "base/error.h"
#include "channel/environment.h"
#include "session/arena.h"
#include "session/request.h"

static void close_session(struct session *session) {
    request_cleanup(session, SUBMISSION_CLOSE, 0, 0);
    session_disconnect(session);
    arena_unmap_all(session);
}

static int open_session(const struct environment *environment, int rank, commjob_session *handle) {
    if (handle == NULL) {
        return NULL_ARGUMENT("the session");
    }
    handle->id = 0;
    AUTO_RELEASE struct session *session = NULL;
    TRY(session_connect(environment->directory, environment->attempt, rank, &session));
    if (environment->world_size >= 0 && environment->world_size != session->roster.job.size) {
        close_session(session);
        return INVALID("WORLD_SIZE is %d but the job has %d ranks: set ranksPerPod to the number of processes that "
                       "each pod starts.",
                       environment->world_size, session->roster.job.size);
    }
    TRY(handle_open(&session->object));
    handle->id = session->object.id;
    return COMMJOB_OK;
}

int commjob_open_rank(int rank, commjob_session *session) {
    struct environment environment;
    TRY(environment_read(&environment));
    return open_session(&environment, rank, session);
}

int commjob_open(commjob_session *session) {
    struct environment environment;
    int rank = 0;
    TRY(environment_read(&environment));
    TRY(environment_rank(&rank));
    return open_session(&environment, rank, session);
}

int commjob_close(commjob_session session) {
    AUTO_RELEASE struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    TRY(handle_close(&found->object));
    close_session(found);
    return COMMJOB_OK;
}

int commjob_describe(commjob_session session, const commjob_job **job) {
    if (job == NULL) {
        return NULL_ARGUMENT("the description");
    }
    AUTO_RELEASE struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    *job = &found->roster.job;
    return COMMJOB_OK;
}

int commjob_process_set(commjob_session session, const char *name, commjob_group *group) {
    if (name == NULL || group == NULL) {
        return NULL_ARGUMENT("the name or the group");
    }
    AUTO_RELEASE struct session *found = session_acquire(session);
    return found == NULL ? COMMJOB_CLOSED : roster_process_set(&found->roster, name, group);
}
