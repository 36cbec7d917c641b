#include "session/communicator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "session/request.h"

static void destroy(struct object *object) {
    commjob_group_free(&((struct communicator *)object)->group);
    mailboxes_close(&((struct communicator *)object)->mailboxes);
    free(object);
}

static const struct object_kind COMMUNICATOR = {"communicator", destroy};

struct communicator *communicator_acquire(commjob_comm handle) {
    return handle_acquire(handle.id, &COMMUNICATOR);
}

static int group_copy(commjob_group group, commjob_group *result) {
    return commjob_group_difference(group, (commjob_group){0}, result);
}

static int join(struct communicator *joining, commjob_group group, const char *tag, int parent) {
    TRY(group_copy(group, &joining->group));
    joining->rank = commjob_group_rank_of(group, joining->session->roster.job.rank);
    struct call call = {.type = SUBMISSION_CREATE,
                        .communicator = parent,
                        .value = group.size,
                        .payload = {{group.job_ranks, (size_t)group.size * sizeof(int32_t)}, {tag, strlen(tag)}}};
    TRY(request_run_blocking(joining->session, &call));
    joining->handle = (int)call.value;
    int result = mailboxes_open(&joining->mailboxes, &joining->session->connection, &call, joining->rank, group.size);
    result = result == COMMJOB_OK ? handle_open(&joining->object) : result;
    if (result != COMMJOB_OK) {
        request_cleanup(joining->session, SUBMISSION_RELEASE, joining->handle, 0);
    }
    return result;
}

static int create(struct session *session, commjob_group group, const char *tag, const struct communicator *parent,
                  commjob_comm *comm) {
    if (tag == NULL || comm == NULL) {
        return NULL_ARGUMENT("the tag or the communicator");
    }
    if (strlen(tag) > LIMITS_MAX_TAG_BYTES) {
        return INVALID("A communicator's tag has at most %d bytes, not %zu.", LIMITS_MAX_TAG_BYTES, strlen(tag));
    }
    AUTO_RELEASE struct communicator *created = calloc(1, sizeof *created);
    if (created == NULL) {
        return NO_MEMORY();
    }
    object_init(&created->object, &COMMUNICATOR, &session->object);
    created->session = session;
    created->timeout_ms = parent == NULL ? 0 : parent->timeout_ms;
    int result = join(created, group, tag, parent == NULL ? SUBMISSION_NO_PARENT : parent->handle);
    comm->id = created->object.id;
    return result;
}

int commjob_comm_create(commjob_session session, commjob_group group, const char *tag, commjob_comm *comm) {
    AUTO_RELEASE struct session *found = session_acquire(session);
    return found == NULL ? COMMJOB_CLOSED : create(found, group, tag, NULL, comm);
}

int communicator_derive(commjob_comm parent, commjob_group group, commjob_comm *result) {
    AUTO_RELEASE struct communicator *found = communicator_acquire(parent);
    return found == NULL ? COMMJOB_CLOSED : create(found->session, group, "", found, result);
}

static int create_world(struct session *session) {
    commjob_group all;
    TRY(roster_process_set(&session->roster, "mpi://WORLD", &all));
    int result = create(session, all, "world", NULL, &session->world);
    commjob_group_free(&all);
    return result;
}

int commjob_world(commjob_session session, commjob_comm *comm) {
    if (comm == NULL) {
        return NULL_ARGUMENT("the communicator");
    }
    AUTO_RELEASE struct session *found = session_acquire(session);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    pthread_mutex_lock(&found->world_lock);
    int result = found->world.id == 0 ? create_world(found) : COMMJOB_OK;
    *comm = found->world;
    pthread_mutex_unlock(&found->world_lock);
    return result;
}

int commjob_comm_close(commjob_comm comm) {
    AUTO_RELEASE struct communicator *found = communicator_acquire(comm);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    TRY(handle_close(&found->object));
    request_cleanup(found->session, SUBMISSION_RELEASE, found->handle, 0);
    return COMMJOB_OK;
}

static int read_rank_and_size(commjob_comm comm, int *rank, int *size) {
    AUTO_RELEASE struct communicator *found = communicator_acquire(comm);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    *rank = found->rank;
    *size = found->group.size;
    return COMMJOB_OK;
}

int commjob_comm_rank(commjob_comm comm, int *rank) {
    return rank == NULL ? NULL_ARGUMENT("the rank") : read_rank_and_size(comm, rank, &(int){0});
}

int commjob_comm_size(commjob_comm comm, int *size) {
    return size == NULL ? NULL_ARGUMENT("the size") : read_rank_and_size(comm, &(int){0}, size);
}

int commjob_comm_group(commjob_comm comm, commjob_group *group) {
    AUTO_RELEASE struct communicator *found = communicator_acquire(comm);
    return found == NULL ? COMMJOB_CLOSED : group_copy(found->group, group);
}

int commjob_comm_set_timeout(commjob_comm comm, int64_t timeout_ms) {
    if (timeout_ms <= 0) {
        return INVALID("A timeout must be positive, not %" PRId64 " ms.", timeout_ms);
    }
    AUTO_RELEASE struct communicator *found = communicator_acquire(comm);
    if (found == NULL) {
        return COMMJOB_CLOSED;
    }
    found->timeout_ms = timeout_ms;
    return COMMJOB_OK;
}
