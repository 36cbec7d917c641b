#include "lone_ranks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi_command.h"
#include "output.h"
#include "support.h"

void lone_ranks_warn(const struct options *options) {
    struct mpi_command search = mpi_command_examine(options->command);
    if (search.program != NULL && !search.launcher) {
        char *line = format("commjob: warning: %.200s uses MPI, and with launch PerPod each of its processes is an MPI "
                            "world of one rank; launch PerRank makes the job one world\n",
                            search.program);
        output_add(options, STDERR_FILENO, line, strlen(line), LINE_ENDED);
        free(line);
    }
    free(search.program);
}
