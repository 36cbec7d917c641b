// The collectives that make a communicator.
#include <stdlib.h>

#include "base/error.h"
#include "session/communicator.h"

struct member {
    int32_t key;
    int32_t rank;
};

static int by_key_then_rank(const void *first, const void *second) {
    const struct member *a = first;
    const struct member *b = second;
    return a->key == b->key ? a->rank - b->rank : (a->key > b->key) - (a->key < b->key);
}

int commjob_comm_duplicate(commjob_comm comm, commjob_comm *result) {
    commjob_group group;
    TRY(commjob_barrier(comm, NULL));
    TRY(commjob_comm_group(comm, &group));
    int outcome = communicator_derive(comm, group, result);
    commjob_group_free(&group);
    return outcome;
}

// Each array has room for two numbers, or one member, for each rank.
static int split(commjob_comm comm, commjob_group group, int color, int key, int32_t *numbers, struct member *members,
                 commjob_comm *result) {
    TRY(commjob_allgather(comm, (int32_t[]){color, key}, numbers, 2, COMMJOB_INT32, NULL));
    int size = 0;
    for (int rank = 0; rank < group.size; rank++) {
        const int32_t *given = numbers + 2 * (size_t)rank;
        if (given[0] == color) {
            members[size++] = (struct member){.key = given[1], .rank = rank};
        }
    }
    qsort(members, (size_t)size, sizeof *members, by_key_then_rank);
    for (int i = 0; i < size; i++) {
        numbers[i] = group.job_ranks[members[i].rank];
    }
    return communicator_derive(comm, (commjob_group){.size = size, .job_ranks = numbers}, result);
}

int commjob_comm_split(commjob_comm comm, int color, int key, commjob_comm *result) {
    commjob_group group;
    TRY(commjob_comm_group(comm, &group));
    int32_t *numbers = calloc(2 * (size_t)group.size, sizeof *numbers);
    struct member *members = calloc((size_t)group.size, sizeof *members);
    int outcome =
        numbers == NULL || members == NULL ? NO_MEMORY() : split(comm, group, color, key, numbers, members, result);
    free(members);
    free(numbers);
    commjob_group_free(&group);
    return outcome;
}
