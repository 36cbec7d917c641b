#include "process_sets.h"

#include <stdlib.h>
#include <string.h>

#include "abi.h"
#include "channel/environment.h"
#include "channel/roster.h"
#include "forward.h"

static const char PREFIX[] = "commjob://";

// Fails unless this world is the job's own.
static bool find_ranks(const char *name, word world, commjob_group *set) {
    struct environment environment;
    struct roster roster = {0};
    pmpi.Group_rank(world, &roster.job.rank);
    pmpi.Group_size(world, &roster.job.size);
    if (environment_read(&environment) != COMMJOB_OK || environment.world_size != roster.job.size) {
        return false;
    }
    char *path = environment_attempt_file(environment.directory, environment.attempt, CHANNEL_FILES_ROSTER, -1);
    bool found = path != NULL && roster_read(&roster, path) == COMMJOB_OK &&
                 roster_process_set(&roster, name, set) == COMMJOB_OK;
    roster_free(&roster);
    free(path);
    return found;
}

int process_sets_make_group(const struct invocation *call) {
    const char *name = pointer_at(call, 2);
    word world = 0;
    if (!abi.known || pmpi.Group_from_session_pset == NULL || name == NULL ||
        strncmp(name, PREFIX, strlen(PREFIX)) != 0 ||
        pmpi.Group_from_session_pset(handle_at(call, 1), "mpi://WORLD", &world) != ABI_SUCCESS) {
        return forward(call);
    }
    commjob_group set = {0};
    int result = find_ranks(name, world, &set) ? pmpi.Group_incl(world, set.size, set.job_ranks, pointer_at(call, 3))
                                               : forward(call);
    commjob_group_free(&set);
    pmpi.Group_free(&world);
    return result;
}
