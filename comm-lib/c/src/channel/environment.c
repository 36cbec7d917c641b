#include "channel/environment.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "channel.h"

// With launch Once, the command and its children have this in place of their pod's own variables.
static const char *const FIRST_POD_DIRECTORY = "COMMJOB_FIRST_POD_DIR";

// Ours, then those of the launchers of Open MPI, MPICH and Horovod.
static const char *const LOCAL_RANKS[] = {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                          "HOROVOD_LOCAL_RANK"};

// The value is -1 if the variable is not set, or is invalid.
static int read_variable(const char *name, int minimum, int *value) {
    const char *text = getenv(name);
    *value = -1;
    if (text == NULL) {
        return COMMJOB_OK;
    }
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (end == text || *end != '\0' || number < minimum || number > INT_MAX) {
        return INVALID("%s must be a whole number, but is \"%s\".", name, text);
    }
    *value = (int)number;
    return COMMJOB_OK;
}

int environment_read(struct environment *environment) {
    const char *directory = getenv("COMMJOB_DIR");
    if (directory == NULL) {
        directory = getenv(FIRST_POD_DIRECTORY);
    }
    environment->directory = directory == NULL ? CHANNEL_FILES_DEFAULT_DIRECTORY : directory;
    TRY(read_variable("COMMJOB_ATTEMPT", 0, &environment->attempt));
    if (environment->attempt < 0) {
        return FAIL(COMMJOB_NO_SIDECAR,
                    "This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.");
    }
    return read_variable("WORLD_SIZE", INT_MIN, &environment->world_size);
}

static int rank_from_local_rank(int *rank) {
    int first_rank = 0;
    int local_rank = -1;
    TRY(read_variable("COMMJOB_FIRST_RANK", 0, &first_rank));
    if (first_rank < 0 && getenv(FIRST_POD_DIRECTORY) != NULL) {
        first_rank = 0;
    }
    for (size_t i = 0; local_rank < 0 && i < sizeof LOCAL_RANKS / sizeof *LOCAL_RANKS; i++) {
        TRY(read_variable(LOCAL_RANKS[i], 0, &local_rank));
    }
    if (first_rank < 0 || local_rank < 0 || local_rank > INT_MAX - first_rank) {
        return INVALID("Neither RANK nor LOCAL_RANK is set: with launch PerPod, set one for each process that you "
                       "start, or give the rank when you open the session.");
    }
    *rank = first_rank + local_rank;
    return COMMJOB_OK;
}

int environment_rank(int *rank) {
    TRY(read_variable("RANK", 0, rank));
    if (*rank < 0) {
        return rank_from_local_rank(rank);
    }
    // torchrun may number the pods differently from the job, so its RANK is only the fallback.
    if (getenv("TORCHELASTIC_RUN_ID") != NULL) {
        (void)rank_from_local_rank(rank);
    }
    return COMMJOB_OK;
}

char *environment_attempt_file(const char *directory, int attempt, const char *name, int number) {
    char *path = NULL;
    int length = number < 0
                     ? asprintf(&path, "%s/" CHANNEL_FILES_ATTEMPT_PREFIX "%d/%s", directory, attempt, name)
                     : asprintf(&path, "%s/" CHANNEL_FILES_ATTEMPT_PREFIX "%d/%s%d", directory, attempt, name, number);
    return length < 0 ? NULL : path;
}
