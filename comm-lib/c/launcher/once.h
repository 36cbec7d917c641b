// What launch Once changes in the launcher. Every pod runs the remote-start server, and the first also the command.
//
// How a process that mpirun has started finds its sidecar and its rank:
// - The server has its pod's COMMJOB_DIR and COMMJOB_FIRST_RANK, and no RANK, and remote commands inherit that.
// - MPICH's mpirun copies its own variables over those of every rank. So the command gets none that differ between
//   pods. Its own children are in the first pod, which FIRST_POD_DIRECTORY tells them: the first rank there is 0.
// - The rank is the pod's first rank plus the MPI's node-local rank. That is the rank in MPI_COMM_WORLD if mpirun fills
//   the slots in order, as it does by default, and otherwise still one that belongs to the pod.
// The clients apply these rules, which discovery-cases.tsv states in full.
#pragma once

#include <stdbool.h>

#include "options.h"

#define FIRST_POD_DIRECTORY "COMMJOB_FIRST_POD_DIR"

// How many processes the launcher starts.
int once_process_count(const struct options *options);

// Whether the process with this index is the server.
bool once_is_server(const struct options *options, int index);

// Sets the variables for mpirun and the like, and returns the words to execute. It is called between fork and exec.
char **once_prepare(const struct options *options, const struct run_command *run, int index);
