#include "session.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "arena.h"
#include "failure.h"
#include "process.h"
#include "progress.h"
#include "pulse.h"
#include "receiver.h"
#include "request.h"
#include "watching.h"

static void destroy(struct object *object) {
    struct session *session = (struct session *)object;
    attachment_close(&session->attachment);
    process_close(session->nudge);
    roster_free(&session->roster);
    free(session);
}

static const struct object_kind SESSION = {"session", destroy};

struct session *session_acquire(commjob_session handle) {
    return handle_acquire(handle.id, &SESSION);
}

void session_release(struct session *session) {
    object_release(&session->object);
}

static struct session *new_session(void) {
    struct session *session = calloc(1, sizeof *session);
    if (session == NULL) {
        return NULL;
    }
    object_init(&session->object, &SESSION, NULL);
    pthread_mutex_init(&session->world_lock, NULL);
    pthread_mutex_init(&session->submit_lock, NULL);
    pthread_mutex_init(&session->serve_lock, NULL);
    pthread_mutex_init(&session->wait_lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&session->changed, &monotonic);
    pthread_cond_init(&session->progress_wanted, &monotonic);
    pthread_cond_init(&session->watched_ended, &monotonic);
    pthread_condattr_destroy(&monotonic);
    session->nudge = -1;
    return session;
}

static int attach(struct session *session, int attempt, int rank) {
    const char *directory = getenv("COMMJOB_DIR");
    struct attachment *attachment = &session->attachment;
    TRY(attachment_open(attachment, directory == NULL ? CHANNEL_FILES_DEFAULT_DIRECTORY : directory, attempt, rank));
    session->nudge = process_open_event();
    if (session->nudge < 0) {
        return FAIL(COMMJOB_LIMIT, "Cannot open a descriptor for the session (%s).", strerror(errno));
    }
    session->roster.job = (commjob_job){.rank = rank,
                                        .size = attachment_header(attachment, SESSION_LAYOUT_WORLD_SIZE_AT),
                                        .local_rank = attachment_header(attachment, SESSION_LAYOUT_LOCAL_RANK_AT),
                                        .attempt = attempt};
    return roster_read(&session->roster, attachment->roster_path);
}

static void say_goodbye(struct session *session) {
    request_tidy(session, SUBMISSION_CLOSE, 0, 0);
    pulse_give_up(session, COMMJOB_CLOSED, "The session has been closed.");
    receiver_end_all_if_failed(session);
    progress_stop(session);
    watching_clear(session);
    arena_unmap_all(session);
}

// Leaves the value alone if the variable is not set.
static int read_variable(const char *name, int *value) {
    const char *text = getenv(name);
    if (text == NULL) {
        return COMMJOB_OK;
    }
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < 0 || number > INT_MAX) {
        return INVALID("%s must be a whole number, but is \"%s\".", name, text);
    }
    *value = (int)number;
    return COMMJOB_OK;
}

static int read_attempt(int *attempt) {
    *attempt = -1;
    TRY(read_variable("COMMJOB_ATTEMPT", attempt));
    return *attempt >= 0 ? COMMJOB_OK
                         : FAIL(COMMJOB_NO_SIDECAR,
                                "This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.");
}

int commjob_open_rank(int rank, commjob_session *session) {
    if (session == NULL) {
        return MISSING("the session");
    }
    int attempt = 0;
    int expected_size = -1;
    TRY(read_attempt(&attempt));
    TRY(read_variable("WORLD_SIZE", &expected_size));
    struct session *opened = new_session();
    if (opened == NULL) {
        return NO_MEMORY();
    }
    int result = attach(opened, attempt, rank);
    if (result == COMMJOB_OK && expected_size >= 0 && expected_size != opened->roster.job.size) {
        say_goodbye(opened);
        result = INVALID("WORLD_SIZE is %d but the job has %d ranks: set ranksPerPod to the number of processes that "
                         "each pod starts.",
                         expected_size, opened->roster.job.size);
    }
    result = result == COMMJOB_OK ? handle_publish(&opened->object) : result;
    session->id = opened->object.id;
    session_release(opened);
    return result;
}

int commjob_open(commjob_session *session) {
    int attempt = 0;
    int rank = -1;
    int first_rank = -1;
    int local_rank = -1;
    TRY(read_attempt(&attempt));
    TRY(read_variable("RANK", &rank));
    TRY(read_variable("COMMJOB_FIRST_RANK", &first_rank));
    TRY(read_variable("LOCAL_RANK", &local_rank));
    // Some of torchrun's rendezvous number the pods in an order of their own.
    bool renumbered = getenv("TORCHELASTIC_RUN_ID") != NULL;
    if ((rank < 0 || renumbered) && first_rank >= 0 && local_rank >= 0 && local_rank <= INT_MAX - first_rank) {
        rank = first_rank + local_rank;
    }
    if (rank < 0) {
        return INVALID("Neither RANK nor LOCAL_RANK is set: with launch PerPod, set one for each process that you "
                       "start, or give the rank when you open the session.");
    }
    return commjob_open_rank(rank, session);
}

int commjob_close(commjob_session session) {
    struct session *closing = session_acquire(session);
    if (closing == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = handle_withdraw(&closing->object);
    if (result == COMMJOB_OK) {
        say_goodbye(closing);
    }
    session_release(closing);
    return result;
}

int commjob_describe(commjob_session session, const commjob_job **job) {
    if (job == NULL) {
        return MISSING("the description");
    }
    struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    *job = &found->roster.job;
    session_release(found);
    return COMMJOB_OK;
}

int commjob_process_set(commjob_session session, const char *name, commjob_group *group) {
    if (name == NULL || group == NULL) {
        return MISSING("the name or the group");
    }
    struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    int result = roster_process_set(&found->roster, name, group);
    session_release(found);
    return result;
}
