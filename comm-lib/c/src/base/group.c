// Set operations on groups of ranks.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static int group_check(commjob_group group) {
    if (group.size < 0) {
        return INVALID("A group cannot have %d members.", group.size);
    }
    return group.size > 0 && group.job_ranks == NULL ? NULL_ARGUMENT("a group's ranks") : COMMJOB_OK;
}

static int *copy_of(commjob_group group, size_t spare) {
    int *ranks = malloc(((size_t)group.size + spare + 1) * sizeof *ranks);
    if (ranks != NULL && group.size > 0) {
        memcpy(ranks, group.job_ranks, (size_t)group.size * sizeof *ranks);
    }
    return ranks;
}

static int compare(const void *a, const void *b) {
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static int *sorted_copy_of(commjob_group group) {
    int *ranks = copy_of(group, 0);
    if (ranks != NULL) {
        qsort(ranks, (size_t)group.size, sizeof *ranks, compare);
    }
    return ranks;
}

// The members of start, then those of candidates that are, or are not, in filter.
static int combine(commjob_group start, commjob_group candidates, commjob_group filter, bool wanted,
                   commjob_group *result) {
    TRY(group_check(candidates));
    TRY(group_check(filter));
    if (result == NULL) {
        return NULL_ARGUMENT("the group");
    }
    int *sorted = sorted_copy_of(filter);
    int *ranks = sorted == NULL ? NULL : copy_of(start, (size_t)candidates.size);
    int size = start.size;
    for (int i = 0; ranks != NULL && i < candidates.size; i++) {
        if ((bsearch(&candidates.job_ranks[i], sorted, (size_t)filter.size, sizeof *sorted, compare) != NULL) ==
            wanted) {
            ranks[size++] = candidates.job_ranks[i];
        }
    }
    free(sorted);
    if (ranks == NULL) {
        return NO_MEMORY();
    }
    *result = (commjob_group){.size = size, .job_ranks = ranks};
    return COMMJOB_OK;
}

int commjob_group_union(commjob_group a, commjob_group b, commjob_group *result) {
    return combine(a, b, a, false, result);
}

int commjob_group_intersection(commjob_group a, commjob_group b, commjob_group *result) {
    return combine((commjob_group){0}, a, b, true, result);
}

int commjob_group_difference(commjob_group a, commjob_group b, commjob_group *result) {
    return combine((commjob_group){0}, a, b, false, result);
}

static int check_positions(commjob_group positions, int size) {
    TRY(group_check(positions));
    int *sorted = sorted_copy_of(positions);
    int result = sorted == NULL ? NO_MEMORY() : COMMJOB_OK;
    for (int i = 0; result == COMMJOB_OK && i < positions.size; i++) {
        if (sorted[i] < 0 || sorted[i] >= size) {
            result = INVALID("Rank %d is out of range for a group of %d.", sorted[i], size);
        } else if (i > 0 && sorted[i] == sorted[i - 1]) {
            result = INVALID("Rank %d is named twice.", sorted[i]);
        }
    }
    free(sorted);
    return result;
}

int commjob_group_include(commjob_group group, int count, const int *ranks, commjob_group *result) {
    TRY(group_check(group));
    TRY(check_positions((commjob_group){.size = count, .job_ranks = ranks}, group.size));
    if (result == NULL) {
        return NULL_ARGUMENT("the group");
    }
    int *members = malloc(((size_t)count + 1) * sizeof *members);
    if (members == NULL) {
        return NO_MEMORY();
    }
    for (int i = 0; i < count; i++) {
        members[i] = group.job_ranks[ranks[i]];
    }
    *result = (commjob_group){.size = count, .job_ranks = members};
    return COMMJOB_OK;
}

int commjob_group_exclude(commjob_group group, int count, const int *ranks, commjob_group *result) {
    commjob_group excluded;
    TRY(commjob_group_include(group, count, ranks, &excluded));
    int outcome = commjob_group_difference(group, excluded, result);
    commjob_group_free(&excluded);
    return outcome;
}

int commjob_group_rank_of(commjob_group group, int job_rank) {
    for (int rank = 0; group.job_ranks != NULL && rank < group.size; rank++) {
        if (group.job_ranks[rank] == job_rank) {
            return rank;
        }
    }
    return -1;
}

void commjob_group_free(commjob_group *group) {
    if (group != NULL) {
        free((void *)group->job_ranks);
        *group = (commjob_group){0};
    }
}
