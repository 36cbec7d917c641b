#include "preload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi_command.h"
#include "support.h"

static bool command_uses_mpi(const struct options *options) {
    char *program = mpi_command_examine(options->command).program;
    bool found = program != NULL;
    free(program);
    return found;
}

// A preloaded library changes every process of a job a little, so a job that may have no MPI program does not get it.
static bool is_wanted(const struct options *options) {
    const char *record = getenv("COMMJOB_MPI_RECORD");
    if (record == NULL || *record == '\0') {
        return options->mpi_collectives || options->once || command_uses_mpi(options);
    }
    if (strcmp(record, "true") != 0 && strcmp(record, "false") != 0) {
        (void)fprintf(stderr, "commjob: COMMJOB_MPI_RECORD must be true or false, but is \"%.100s\"\n", record);
        exit(EXIT_FAILURE);
    }
    return options->mpi_collectives || strcmp(record, "true") == 0;
}

void preload_prepare(const struct options *options) {
    if (options->mpi_collectives) {
        setenv("COMMJOB_MPI_COLLECTIVES", "true", 1);
    } else {
        unsetenv("COMMJOB_MPI_COLLECTIVES");
    }
    if (!is_wanted(options)) {
        return;
    }
    // The loader splits the list at these, and has no way to quote them. By its name, it finds the file too.
    char *library = strpbrk(options->directory, ": ") == NULL ? format("%s/lib/libcommjob-mpi.so", options->directory)
                                                              : format("%s", "libcommjob-mpi.so");
    // The user's own come first, so that a profiling tool among them still sees every call.
    const char *others = getenv("LD_PRELOAD");
    char *list = others == NULL || *others == '\0' ? format("%s", library) : format("%s:%s", others, library);
    setenv("LD_PRELOAD", list, 1);
    free(list);
    free(library);
}
